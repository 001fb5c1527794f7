package engine

import (
	"fmt"
	"sync"
	"time"
)

// Stats and Phases are documented in package gpukit, which declares its own copies so that go doc
// shows their fields. A test there checks that the copies match.
type Stats struct {
	Operations        int64 `json:"operations"`
	Allocations       int64 `json:"allocations"`
	Reuses            int64 `json:"reuses"`
	PipelinesCompiled int64 `json:"pipelines_compiled"`
	CacheHits         int64 `json:"cache_hits"`
	BindGroupsCreated int64 `json:"bind_groups_created"`
	BindGroupsReused  int64 `json:"bind_groups_reused"`
	Dispatches        int64 `json:"dispatches"`
	Submissions       int64 `json:"submissions"`
	ReadBacks         int64 `json:"read_backs"`
	BytesUploaded     int64 `json:"bytes_uploaded"`
	BytesRead         int64 `json:"bytes_read"`
	Fallbacks         int64 `json:"fallbacks"`
	BytesInUse        int64 `json:"bytes_in_use"`
	BytesReserved     int64 `json:"bytes_reserved"`
	DeviceObjects     int64 `json:"device_objects"`

	Phases     Phases        `json:"phases"`
	DeviceTime time.Duration `json:"device_ns"`
}

// Phases splits the time that callers spent inside an engine into one duration per phase.
type Phases struct {
	Prepare   time.Duration `json:"prepare_ns"`
	Allocate  time.Duration `json:"allocate_ns"`
	Upload    time.Duration `json:"upload_ns"`
	Compile   time.Duration `json:"compile_ns"`
	Bind      time.Duration `json:"bind_ns"`
	Submit    time.Duration `json:"submit_ns"`
	Compute   time.Duration `json:"compute_ns"`
	ReadBack  time.Duration `json:"read_back_ns"`
	Transport time.Duration `json:"transport_ns"`
}

// totals returns pointers to the fields that are running totals: every field except the three that
// describe memory.
func (s *Stats) totals() [23]*int64 {
	p := &s.Phases
	return [...]*int64{
		&s.Operations, &s.Allocations, &s.Reuses, &s.PipelinesCompiled, &s.CacheHits, &s.BindGroupsCreated,
		&s.BindGroupsReused, &s.Dispatches, &s.Submissions, &s.ReadBacks, &s.BytesUploaded, &s.BytesRead,
		&s.Fallbacks, (*int64)(&s.DeviceTime),
		(*int64)(&p.Prepare), (*int64)(&p.Allocate), (*int64)(&p.Upload), (*int64)(&p.Compile), (*int64)(&p.Bind),
		(*int64)(&p.Submit), (*int64)(&p.Compute), (*int64)(&p.ReadBack), (*int64)(&p.Transport),
	}
}

// plus returns s with the running totals of other added (sign 1) or subtracted (sign -1). The memory
// fields keep their values in s.
func (s Stats) plus(sign int64, other Stats) Stats {
	theirs := other.totals()
	for i, total := range s.totals() {
		*total += sign * *theirs[i]
	}
	return s
}

// Since returns the work done between two snapshots, earlier and s. The memory fields keep their
// values in s.
func (s Stats) Since(earlier Stats) Stats { return s.plus(-1, earlier) }

// Sum returns the stats of two engines together.
func Sum(a, b Stats) Stats {
	a.BytesInUse += b.BytesInUse
	a.BytesReserved += b.BytesReserved
	a.DeviceObjects += b.DeviceObjects
	return a.plus(1, b)
}

// FormatBytes formats n bytes with a binary unit, such as KiB or MiB.
func FormatBytes(n int64) string {
	if n < 1024 {
		return fmt.Sprintf("%d B", n)
	}
	v, unit := float64(n)/1024, 0
	for ; v >= 1024; unit++ {
		v /= 1024
	}
	return fmt.Sprintf("%.1f %ciB", v, "KMGTPE"[unit])
}

// lockedStats guards a Stats with a lock of its own, so that it can be read while the device is busy.
type lockedStats struct {
	mu    sync.Mutex
	stats Stats
}

func (m *lockedStats) update(f func(*Stats)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	f(&m.stats)
}

func (m *lockedStats) snapshot() Stats {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.stats
}
