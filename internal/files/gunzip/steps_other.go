//go:build !amd64 || purego

package gunzip

var steps = stepsGo
