function axpySum(a, x, y) {
  let s = 0;
  for (let i = 0; i < x.length; i++) {
    y[i] = a * x[i] + y[i];
    s += y[i];
  }
  return s;
}

const x = new Float64Array(1000).fill(1);
const y = new Float64Array(1000).fill(2);
const start = process.hrtime.bigint();
for (let r = 0; r < Number(process.argv[2]); r++) axpySum(0.5, x, y);
console.log(`clock axpySum ${Number(process.hrtime.bigint() - start) / 1e9}`);
