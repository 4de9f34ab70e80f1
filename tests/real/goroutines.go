// Goroutines on growing stacks that move between threads, are preempted by signals while the
// collector runs, and recover from a fault.
package main

import (
	"fmt"
	"runtime"
)

func series(depth int) float64 {
	if depth > 0 {
		return series(depth-1) + 1
	}
	sum := 0.0
	for i := 1; i < 30_000_000; i++ {
		sum += 1 / float64(i)
	}
	return sum
}

func dereference(pointer *int) (recovered bool) {
	defer func() { recovered = recover() != nil }()
	return *pointer == 0
}

func main() {
	results := make([]chan float64, 8)
	for i := range results {
		results[i] = make(chan float64)
		go func(i int) { results[i] <- series(i * 10_000) }(i)
	}
	for _, result := range results {
		runtime.GC()
		fmt.Println(<-result, dereference(nil))
	}
}
