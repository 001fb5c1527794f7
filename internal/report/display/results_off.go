//go:build gpukit_no_results

package display

func resultOutputs(any) ([]Output, bool, error) { return nil, false, nil }

func resultTable(any) (Output, bool) { return Output{}, false }

func resultContent(any) (any, bool) { return nil, false }
