package peak

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/gpukit-go/gpukit/internal/driver"
	"github.com/gpukit-go/gpukit/internal/files/atomicfile"
	"github.com/gpukit-go/gpukit/internal/files/usercache"
)

// probeRevision must be raised when a probe or the file changes, so that devices are measured again.
const probeRevision = 3

// Cache holds a file of rates for each device. A file that is missing or damaged is measured again.
var Cache = usercache.Cache{Name: "peaks", Extension: ".peaks", MaxBytes: 1 << 20}

// measured holds the rates that this process has measured, by key.
var measured = struct {
	sync.Mutex
	rates map[string]measurement
}{rates: map[string]measurement{}}

// A measurement holds a device's rates. It is final if it was made because earlier rates were exceeded.
type measurement struct {
	Rates
	final bool
}

// Of returns the rates of a device. It calls measure if none are stored, or if plausible rejects the
// stored rates. plausible should reject rates that an operation has exceeded, since they were measured
// on a busy machine. Of then keeps the better of each old and new rate. A process does that at most once for
// each device.
func Of(device driver.Info, plausible func(Rates) bool, measure func() (Rates, error)) (Rates, error) {
	key := fmt.Sprintf("%d %q %q %q %q %d", probeRevision, device.Device, device.Adapter, device.Driver, device.DriverVersion, device.Threads)
	entry, noFolder := Cache.Entry(key)

	measured.Lock()
	defer measured.Unlock()
	last, ok := measured.rates[key]
	stored := last.Rates
	if !ok && noFolder == nil {
		stored = load(entry)
	}
	if last.final || stored.Memory != nil && plausible(stored) {
		return stored, nil
	}
	r, err := measure()
	if err != nil {
		return Rates{}, err
	}
	r = r.best(stored)
	measured.rates[key] = measurement{r, stored.Memory != nil}
	if noFolder == nil {
		// Without the file, the next process measures again.
		_ = entry.Store(func(path string) error { return atomicfile.Write(path, atomicfile.JSON(r)) })
	}
	return r, nil
}

// load returns the rates in a file, or zero rates if the file is missing or damaged.
func load(entry usercache.Entry) (r Rates) {
	f, err := entry.Open()
	if err != nil {
		return Rates{}
	}
	defer func() { _ = f.Close() }()
	if json.NewDecoder(io.NewSectionReader(f, 0, Cache.MaxBytes)).Decode(&r) != nil || r.Float32 <= 0 || r.Float64 < 0 || r.Launch < 0 || len(r.Memory) == 0 ||
		slices.ContainsFunc(r.Memory, func(l Level) bool { return min(l.Bytes, l.Bandwidth, l.RandomAccesses) <= 0 }) {
		return Rates{}
	}
	return r
}
