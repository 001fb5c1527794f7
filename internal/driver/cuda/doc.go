// Package cuda drives an NVIDIA card through gorgonia.org/cu. It registers the
// device "cuda" in a Linux build with cgo and the tag cuda, and is otherwise
// empty.
//
// All work goes to one stream, so it runs in the order it was queued. Bytes
// cross the bus from and to pinned memory only: the device never holds a
// pointer to Go memory, and no copy waits for earlier kernels.
package cuda
