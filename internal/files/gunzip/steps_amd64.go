//go:build !purego

package gunzip

import "golang.org/x/sys/cpu"

var hasBMI2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI2

func steps(t *tables, in []byte, bit int, out []byte, origin, at int) (stopBit, stopAt int) {
	if !hasBMI2 {
		return stepsGo(t, in, bit, out, origin, at)
	}
	return stepsBMI2(t, &in[0], bit, len(in)-stepInput, &out[0], origin, at, outputLimit)
}

// stepsBMI2 is stepsGo. It starts no step at or after inLimit and outLimit.
//
//go:noescape
func stepsBMI2(t *tables, in *byte, bit, inLimit int, out *byte, origin, at, outLimit int) (stopBit, stopAt int)
