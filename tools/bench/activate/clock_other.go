//go:build !unix

package main

import "time"

var started = time.Now()

// cpuTime is the wall clock here, so the machine must be otherwise idle.
func cpuTime() time.Duration { return time.Since(started) }
