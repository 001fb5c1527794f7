package kernel

// Threads returns n. A kernel that ranges over it is a function of a group's number, and the turns of each
// such loop are the group's threads:
//
//	func blockSum(g int, sums, x []float32) {
//		var part [256]float32
//		for t := range kernel.Threads(256) {
//			part[t] = x[g*256+t]
//		}
//		for half := 128; half > 0; half /= 2 {
//			for t := range kernel.Threads(half) {
//				part[t] += part[t+half]
//			}
//		}
//		sums[g] = part[0]
//	}
//
// The turns run side by side, and all wait at the loop's end. The variables declared outside the loops are
// the group's shared memory. docs/kernel-groups.md has the rules.
func Threads(n int) int { return n }
