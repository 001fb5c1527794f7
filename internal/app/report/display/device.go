package display

import "github.com/gpukit-go/gpukit/gpukit"

// recordedInfo and recordedDevice have the fields that a digest of a device
// covers. They are those of format 1 of the manifest, whose digests must stay.
type recordedInfo struct {
	Device, Adapter, Driver string
	Software, Emulated, F64 bool
	Threads                 int
}

type recordedDevice struct {
	recordedInfo
	Usable  bool
	Problem string
}

// recorded returns a device's description, or a list of them, with those fields alone.
func recorded(value any) any {
	switch v := value.(type) {
	case gpukit.Info:
		return recordedInfo{v.Device, v.Adapter, v.Driver, v.Software, v.Emulated, v.F64, v.Threads}
	case gpukit.Device:
		return recordedDevice{recorded(v.Info).(recordedInfo), v.Usable, v.Problem}
	case []gpukit.Info:
		return recordedList[recordedInfo](v)
	}
	return recordedList[recordedDevice](value.([]gpukit.Device))
}

func recordedList[R, T any](values []T) []R {
	list := make([]R, len(values))
	for i, v := range values {
		list[i] = recorded(v).(R)
	}
	return list
}

// deviceOutput shows every field, and digests the recorded ones.
func deviceOutput(value any) Output {
	output := genericOutput(value)
	output.Facts = genericOutput(recorded(value)).Facts
	return output
}
