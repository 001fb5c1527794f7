package kernels

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"sync"
)

// A codec turns parameters of type P into bytes and back, with gob. P must hold no interface.
//
// Gob sends the definitions of a value's types before the value, and takes far longer over them than over
// the value. A codec therefore reuses encoders and decoders that have seen the definitions. Each message
// still stands alone: it is the length of the definitions, the definitions, and the value.
type codec[P any] struct{ encoders, decoders sync.Pool }

type encoder struct {
	*gob.Encoder
	out    bytes.Buffer
	header []byte // the definitions, after their length
}

type decoder struct {
	*gob.Decoder
	in          bytes.Reader
	definitions string
}

func (c *codec[P]) encode(p P) ([]byte, error) {
	e, _ := c.encoders.Get().(*encoder)
	if e == nil {
		e = new(encoder)
		e.Encoder = gob.NewEncoder(&e.out)
		if err := e.Encode(p); err != nil {
			return nil, err
		}
	}
	first := e.out.Len() // a new encoder has written the definitions and the value, and writes the value again
	if err := e.Encode(p); err != nil {
		return nil, err
	}
	value := e.out.Bytes()[first:]
	if first > 0 {
		definitions := e.out.Bytes()[:first-len(value)]
		e.header = append(binary.AppendUvarint(nil, uint64(len(definitions))), definitions...)
	}
	message := bytes.Join([][]byte{e.header, value}, nil)
	e.out.Reset()
	c.encoders.Put(e)
	return message, nil
}

func (c *codec[P]) decode(message []byte) (p P, err error) {
	length, n := binary.Uvarint(message)
	if n <= 0 || length > uint64(len(message)-n) {
		return p, errors.New("they are cut short")
	}
	message = message[n:]
	d, _ := c.decoders.Get().(*decoder)
	if d != nil && d.definitions == string(message[:length]) {
		message = message[length:]
	} else {
		d = &decoder{definitions: string(message[:length])}
		d.Decoder = gob.NewDecoder(&d.in)
	}
	d.in.Reset(message)
	if err = d.Decode(&p); err == nil {
		d.in.Reset(nil)
		c.decoders.Put(d)
	}
	return p, err
}
