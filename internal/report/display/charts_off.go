//go:build gpukit_no_charts

package display

import (
	"context"
	"reflect"
)

type figure struct{}

func chartOutputs(context.Context, any) ([]Output, bool, error) { return nil, false, nil }

func chartContent(reflect.Value) (any, bool, error) { return nil, false, nil }
