package textio

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
)

type digestsKey struct{}

// WithDigests returns a context under which each file that OpenContext opens is
// hashed as it is read. Once a file has been read to its end, found gets what
// SHA256 would have given for those bytes, whatever has become of the file since.
func WithDigests(ctx context.Context, found func(path, sum string)) context.Context {
	return context.WithValue(ctx, digestsKey{}, found)
}

// OpenContext is Open, with the hashing that ctx asks for.
func OpenContext(ctx context.Context, path string) (*File, error) {
	found, _ := ctx.Value(digestsKey{}).(func(path, sum string))
	return open(path, found)
}

type hashingReader struct {
	in    io.Reader
	hash  hash.Hash
	found func(sum string)
}

func hashing(in io.Reader, found func(sum string)) io.Reader {
	return &hashingReader{in, sha256.New(), found}
}

func (h *hashingReader) Read(p []byte) (int, error) {
	n, err := h.in.Read(p)
	h.hash.Write(p[:n])
	if errors.Is(err, io.EOF) {
		h.found(hex.EncodeToString(h.hash.Sum(nil)))
	}
	return n, err
}
