//go:build cuda && full

package array_test

import "testing"

func TestTrafficOfEveryShape(t *testing.T) {
	checkTraffic(t, everydayCases,
		[]int{1 << 20}, []int{1000, 1000}, []int{1001, 999}, []int{64, 15625}, []int{2, 500_000}, []int{500_000, 2}, []int{100_000, 10},
		[]int{16, 65536}, []int{30304, 33}, []int{14085, 71}, []int{400, 2500}, []int{250, 4001},
		[]int{100, 100, 100}, []int{577, 579, 3}, []int{3, 577, 579}, []int{577, 3, 579}, []int{40000, 5, 5}, []int{4000, 125, 2})
}

func TestTrafficOfEveryOperation(t *testing.T) {
	checkTraffic(t, otherCases, []int{1_000_003}, []int{1001, 999}, []int{15625, 64}, []int{333_334, 3})
}
