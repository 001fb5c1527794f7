package arrayfile

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A .npy file is magic, a version of two bytes, the length of a header, that header
// as a Python dictionary, and the elements.
const (
	magic     = "\x93NUMPY"
	maxHeader = 64 << 10
	// chunk is how many elements are converted at a time.
	chunk = 1 << 14
)

type header struct {
	order   binary.ByteOrder
	element string // such as "f4"
	size    int    // of an element
	fortran bool
	shape   []int
	count   int
}

var (
	descrKey   = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([<>|=]?)([^'"]*)['"]|\[)`)
	fortranKey = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeKey   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^()]*)\)`)
	numeric    = regexp.MustCompile(`^(b1|f[248]|[iu][1248])$`)

	errDamagedHeader = errors.New("the header of the array is damaged")
)

func readHeader(r io.Reader) (h header, err error) {
	var start [len(magic) + 2]byte
	if _, err := io.ReadFull(r, start[:]); err != nil || string(start[:len(magic)]) != magic {
		return h, errDamagedHeader
	}
	version := start[len(magic)]
	if version < 1 || version > 3 {
		return h, fmt.Errorf("the .npy format has version %d, and gpukit reads 1 to 3", version)
	}
	var length [4]byte
	_, err = io.ReadFull(r, length[:2*min(version, 2)])
	if err != nil || binary.LittleEndian.Uint32(length[:]) > maxHeader {
		return h, errDamagedHeader
	}
	text := make([]byte, binary.LittleEndian.Uint32(length[:]))
	if _, err := io.ReadFull(r, text); err != nil {
		return h, errDamagedHeader
	}
	return parseHeader(string(text))
}

func parseHeader(text string) (h header, err error) {
	descr, fortran, shape := descrKey.FindStringSubmatch(text), fortranKey.FindStringSubmatch(text), shapeKey.FindStringSubmatch(text)
	switch {
	case descr == nil || fortran == nil || shape == nil:
		return h, errDamagedHeader
	case strings.HasPrefix(descr[2], "O"):
		return h, errors.New("the array holds pickled Python objects, which could run code and are not read; save it as numbers, with astype(float)")
	case descr[2] == "":
		return h, errors.New("the array has named fields; save each field as an array of its own")
	case !numeric.MatchString(descr[2]):
		return h, fmt.Errorf("the array's type is %.20q; save real numbers, integers or bools", descr[2])
	}
	h = header{order: binary.LittleEndian, element: descr[2], size: int(descr[2][1] - '0'), fortran: fortran[1] == "True", shape: []int{}}
	if descr[1] == ">" {
		h.order = binary.BigEndian
	}
	extent := 1 // the count, were no dimension zero
	for _, word := range strings.Fields(strings.ReplaceAll(shape[1], ",", " ")) {
		n, err := strconv.Atoi(strings.TrimSuffix(word, "L")) // as Python 2 wrote it
		if err != nil || n < 0 {
			return h, errDamagedHeader
		}
		if n > maxBytes/h.size/extent || len(h.shape) == maxDimensions {
			return h, fmt.Errorf("the shape (%.80s) is over the limit of %d GiB or %d dimensions", shape[1], maxBytes>>30, maxDimensions)
		}
		h.shape, extent = append(h.shape, n), extent*max(n, 1)
	}
	if !slices.Contains(h.shape, 0) {
		h.count = extent
	}
	return h, nil
}

// readNPY reads an array from at most size bytes. A type that tensors lack becomes
// the nearest that holds every value.
func readNPY(ctx context.Context, r io.Reader, size int64) (a Array, err error) {
	h, err := readHeader(r)
	if err != nil {
		return a, err
	}
	if int64(h.count*h.size) > size {
		return a, h.cutShort()
	}
	a.Shape = h.shape
	unused := 64 - 8*h.size
	switch h.element {
	case "f2":
		a.Data, err = elements(ctx, r, h, func(bits uint64) (float32, bool) { return half(uint16(bits)), true })
	case "f4":
		a.Data, err = elements(ctx, r, h, func(bits uint64) (float32, bool) { return math.Float32frombits(uint32(bits)), true })
	case "f8":
		a.Data, err = elements(ctx, r, h, func(bits uint64) (float64, bool) { return math.Float64frombits(bits), true })
	case "b1", "u1":
		a.Data, err = elements(ctx, r, h, func(bits uint64) (uint8, bool) { return uint8(bits), true })
	case "u2", "u4", "u8":
		a.Data, err = elements(ctx, r, h, func(bits uint64) (uint32, bool) { return uint32(bits), bits <= math.MaxUint32 })
	default:
		a.Data, err = elements(ctx, r, h, func(bits uint64) (int32, bool) {
			n := int64(bits) << unused >> unused
			return int32(n), n == int64(int32(n))
		})
	}
	return a, err
}

func (h header) cutShort() error {
	return fmt.Errorf("the file is cut short: an array of shape %v takes %d bytes", h.shape, h.count*h.size)
}

func elements[T any](ctx context.Context, r io.Reader, h header, convert func(bits uint64) (T, bool)) ([]T, error) {
	data, raw := make([]T, h.count), make([]byte, min(chunk, h.count)*h.size+8)
	// Eight bytes are loaded for each element, of which it keeps its own.
	big, unused := h.order == binary.BigEndian, 64-8*h.size
	for first := 0; first < h.count; first += chunk {
		part := data[first:min(first+chunk, h.count)]
		_, err := io.ReadFull(r, raw[:len(part)*h.size])
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = h.cutShort()
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		for i := range part {
			bits := binary.LittleEndian.Uint64(raw[i*h.size:]) << unused >> unused
			if big {
				bits = binary.BigEndian.Uint64(raw[i*h.size:]) >> unused
			}
			var fits bool
			part[i], fits = convert(bits)
			if !fits {
				return nil, fmt.Errorf("element %d does not fit the 32 bits of a tensor's integers; save the array with astype(float)", first+i)
			}
		}
	}
	if h.fortran && len(h.shape) > 1 {
		return byRows(data, h.shape), nil
	}
	return data, nil
}

// byRows reorders elements of which the first index changes fastest.
func byRows[T any](columns []T, shape []int) []T {
	rows, index, strides := make([]T, len(columns)), make([]int, len(shape)), make([]int, len(shape))
	stride := 1
	for axis, n := range slices.Backward(shape) {
		strides[axis] = stride
		stride *= n
	}
	at := 0
	for _, v := range columns {
		rows[at] = v
		for axis, n := range shape {
			index[axis]++
			at += strides[axis]
			if index[axis] < n {
				break
			}
			index[axis] = 0
			at -= n * strides[axis]
		}
	}
	return rows
}

// half widens an IEEE 754 binary16.
func half(bits uint16) float32 {
	sign, rest := uint32(bits&0x8000)<<16, uint32(bits&0x7fff)<<13
	if bits&0x7c00 == 0x7c00 {
		return math.Float32frombits(sign | 0x7f800000 | rest)
	}
	return math.Float32frombits(sign|rest) * 0x1p112 // the difference of the exponents' biases
}

func writeNPY(w io.Writer, a Array) error {
	switch data := a.Data.(type) {
	case []float32:
		return writeElements(w, "<f4", a.Shape, data)
	case []float64:
		return writeElements(w, "<f8", a.Shape, data)
	case []int32:
		return writeElements(w, "<i4", a.Shape, data)
	case []uint32:
		return writeElements(w, "<u4", a.Shape, data)
	}
	return writeElements(w, "|u1", a.Shape, a.Data.([]uint8))
}

// writeElements writes version 1, whose elements start at a multiple of 64 bytes.
func writeElements[T any](w io.Writer, descr string, shape []int, data []T) error {
	var dimensions strings.Builder
	for _, n := range shape {
		fmt.Fprintf(&dimensions, "%d, ", n)
	}
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", descr, strings.TrimSpace(dimensions.String()))
	text += strings.Repeat(" ", 63-(len(magic)+4+len(text))%64) + "\n"
	_, err := w.Write(append(binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(text))), text...))
	for part := range slices.Chunk(data, chunk) {
		if err == nil {
			err = binary.Write(w, binary.LittleEndian, part)
		}
	}
	return err
}
