//go:build cuda && full

package array_test

import "testing"

// sweep has shapes of about a million elements. Only the first has a single axis.
var sweep = [][]int{
	{1 << 20}, {1000, 1000}, {1001, 999}, {64, 15625}, {2, 500_000}, {500_000, 2}, {100_000, 10},
	{16, 65536}, {30304, 33}, {14085, 71}, {400, 2500}, {250, 4001},
	{100, 100, 100}, {577, 579, 3}, {3, 577, 579}, {577, 3, 579}, {40000, 5, 5}, {4000, 125, 2},
}

func TestTrafficOfEveryShape(t *testing.T) { checkTraffic(t, everydayCases, sweep...) }

func TestTrafficOfEveryProduct(t *testing.T) {
	checkTraffic(t, productCases, sweep[1:]...)
	checkTraffic(t, productCases, []int{15625, 64}, []int{333_334, 3}, []int{58824, 17}, []int{68, 14708}, []int{300, 2, 1668}, []int{15, 256, 256})
}

func TestTrafficOfEveryOperation(t *testing.T) {
	checkTraffic(t, otherCases, []int{1_000_003}, []int{1001, 999}, []int{15625, 64}, []int{5000, 200}, []int{333_334, 3})
}
