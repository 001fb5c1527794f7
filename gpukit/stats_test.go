package gpukit

import (
	"encoding/json"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/internal/engine"
)

func TestGoDocFindsTheMethods(t *testing.T) {
	for _, typ := range []reflect.Type{reflect.TypeFor[Stats](), reflect.TypeFor[Phases](), reflect.TypeFor[Info]()} {
		for method := range typ.Methods() {
			name := typ.Name() + "." + method.Name
			out, err := exec.CommandContext(t.Context(), "go", "doc", ".", name).CombinedOutput()
			if err != nil || !strings.Contains(string(out), "\n    "+method.Name+" ") {
				t.Errorf("go doc %s: %v\n%s", name, err, out)
			}
		}
	}
}

func TestStatsKeepEveryFieldOfTheEngine(t *testing.T) {
	var inner engine.Stats
	next := int64(1)
	for _, v := range []reflect.Value{reflect.ValueOf(&inner).Elem(), reflect.ValueOf(&inner.Phases).Elem()} {
		for _, field := range v.Fields() {
			if field.CanInt() {
				field.SetInt(next)
				next++
			}
		}
	}
	stats := statsOf(inner)
	got, _ := json.Marshal(stats)
	want, _ := json.Marshal(inner)
	if string(got) != string(want) || stats.inEngine() != inner {
		t.Errorf("got %s and %+v, want %s", got, stats.inEngine(), want)
	}
	memory := Stats{BytesInUse: stats.BytesInUse, BytesReserved: stats.BytesReserved, DeviceObjects: stats.DeviceObjects}
	if got := stats.Since(stats); got != memory {
		t.Errorf("since itself: %#v", got)
	}
}
