//go:build !amd64 || purego

package activate

var (
	applyLine = applyLineGo
	applyRuns = applyRunsGo
	sumRows   = sumRowsGo
	sumNodes  = sumNodesGo
	runNodes  = runNodesGo
	narrow    = narrowGo
	widen     = widenGo
	transpose = transposeGo
)
