// Hot enough for the optimising compiler. The second half changes the types that it assumed.
function sum(points) {
  let total = 0;
  for (const point of points) total += Math.sqrt(point.x * point.x + point.y * point.y);
  return total;
}

let total = 0;
for (let round = 0; round < 10000; round++) {
  const make = round < 5000 ? (i) => ({ x: i, y: round }) : (i) => ({ y: i / 3, x: 0.5, z: "" });
  total += sum(Array.from({ length: 1000 }, (_, i) => make(i)));
}
console.log(total);
