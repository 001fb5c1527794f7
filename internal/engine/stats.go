package engine

import (
	"fmt"
	"strings"
	"sync"
	"time"
)

// Stats are a session's totals since it opened, and its present memory.
type Stats struct {
	Operations int64 `json:"operations"`
	// Allocations counts new buffers, and Reuses those served by the pool.
	Allocations int64 `json:"allocations"`
	Reuses      int64 `json:"reuses"`
	// CacheHits counts the launches that found their pipeline compiled.
	PipelinesCompiled int64 `json:"pipelines_compiled"`
	CacheHits         int64 `json:"cache_hits"`
	BindGroupsCreated int64 `json:"bind_groups_created"`
	BindGroupsReused  int64 `json:"bind_groups_reused"`
	Dispatches        int64 `json:"dispatches"`
	Submissions       int64 `json:"submissions"`
	ReadBacks         int64 `json:"read_backs"`
	// The byte counts cover tensors, not launch parameters or status words.
	BytesUploaded int64 `json:"bytes_uploaded"`
	BytesRead     int64 `json:"bytes_read"`
	// Fallbacks counts the operations that auto meant for a GPU and ran on the CPU.
	Fallbacks int64 `json:"fallbacks"`

	// BytesInUse is held by tensors, rounded up to their buckets. BytesReserved
	// adds the pool's idle buffers. DeviceObjects counts the driver's live objects.
	BytesInUse    int64 `json:"bytes_in_use"`
	BytesReserved int64 `json:"bytes_reserved"`
	DeviceObjects int64 `json:"device_objects"`

	Phases Phases `json:"phases"`
	// DeviceTime is by the GPU's own clock, or zero where it offers none. It
	// overlaps the phases.
	DeviceTime time.Duration `json:"device_ns"`
}

// Phases divide the time that callers spent inside a session. Concurrent calls
// each add their own time.
type Phases struct {
	Prepare  time.Duration `json:"prepare_ns"` // planning launches on the host
	Allocate time.Duration `json:"allocate_ns"`
	Upload   time.Duration `json:"upload_ns"`
	Compile  time.Duration `json:"compile_ns"`
	Bind     time.Duration `json:"bind_ns"`
	Submit   time.Duration `json:"submit_ns"` // recording and submitting commands
	// Compute is the wait for a GPU, or the kernel itself on the CPU.
	Compute   time.Duration `json:"compute_ns"`
	ReadBack  time.Duration `json:"read_back_ns"`
	Transport time.Duration `json:"transport_ns"` // to and from a worker
}

// Total is the sum of the phases.
func (p Phases) Total() time.Duration {
	var sum time.Duration
	for _, d := range p.fields() {
		sum += *d
	}
	return sum
}

func (p *Phases) fields() []*time.Duration {
	return []*time.Duration{&p.Prepare, &p.Allocate, &p.Upload, &p.Compile, &p.Bind, &p.Submit, &p.Compute, &p.ReadBack, &p.Transport}
}

func (s *Stats) totals() []*int64 {
	all := []*int64{
		&s.Operations, &s.Allocations, &s.Reuses, &s.PipelinesCompiled, &s.CacheHits, &s.BindGroupsCreated,
		&s.BindGroupsReused, &s.Dispatches, &s.Submissions, &s.ReadBacks, &s.BytesUploaded, &s.BytesRead,
		&s.Fallbacks, (*int64)(&s.DeviceTime),
	}
	for _, d := range s.Phases.fields() {
		all = append(all, (*int64)(d))
	}
	return all
}

func (s Stats) plus(sign int64, other Stats) Stats {
	theirs := other.totals()
	for i, total := range s.totals() {
		*total += sign * *theirs[i]
	}
	return s
}

// Since returns what happened after earlier was taken. Memory stays as in s.
func (s Stats) Since(earlier Stats) Stats { return s.plus(-1, earlier) }

// Sum returns the stats of two engines together.
func Sum(a, b Stats) Stats {
	a.BytesInUse += b.BytesInUse
	a.BytesReserved += b.BytesReserved
	a.DeviceObjects += b.DeviceObjects
	return a.plus(1, b)
}

// ReuseRate is the share of buffer requests that the pool served, from 0 to 1.
func (s Stats) ReuseRate() float64 {
	if s.Reuses == 0 {
		return 0
	}
	return float64(s.Reuses) / float64(s.Reuses+s.Allocations)
}

// String lays the stats out in a few lines.
func (s Stats) String() string {
	var times []string
	names := []string{"prepare", "allocate", "upload", "compile", "bind", "submit", "compute", "read back", "transport"}
	for i, d := range s.Phases.fields() {
		if *d > 0 {
			times = append(times, names[i]+" "+d.Round(time.Microsecond).String())
		}
	}
	if times == nil {
		times = []string{"none yet"}
	}
	return fmt.Sprintf(`work       %d operations, %d dispatches, %d submissions, %d fallbacks
pool       %d allocations, %d reuses (%.1f%%); %s in use, %s reserved
pipelines  %d compiled, %d cache hits; %d bind groups made, %d reused
transfers  %s uploaded, %s read in %d read-backs
time       %s`,
		s.Operations, s.Dispatches, s.Submissions, s.Fallbacks,
		s.Allocations, s.Reuses, 100*s.ReuseRate(), FormatBytes(s.BytesInUse), FormatBytes(s.BytesReserved),
		s.PipelinesCompiled, s.CacheHits, s.BindGroupsCreated, s.BindGroupsReused,
		FormatBytes(s.BytesUploaded), FormatBytes(s.BytesRead), s.ReadBacks, strings.Join(times, ", "))
}

// FormatBytes writes n with a binary unit.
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

// meter guards stats with a lock of their own, so that they can be read while
// the device is busy.
type meter struct {
	mu    sync.Mutex
	stats Stats
}

func (m *meter) update(f func(*Stats)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	f(&m.stats)
}

func (m *meter) snapshot() Stats {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.stats
}
