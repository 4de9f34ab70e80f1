function axpy_sum(a, x, y)
    s = 0.0
    for i in eachindex(x)
        y[i] = a * x[i] + y[i]
        s += y[i]
    end
    s
end
x = fill(1.0, 1000); y = fill(2.0, 1000)
for r in 1:parse(Int, ARGS[1]); axpy_sum(0.5, x, y); end
