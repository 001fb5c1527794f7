//go:build full

package main

func init() { trimFlag = func(string) string { return "-trimpath" } }
