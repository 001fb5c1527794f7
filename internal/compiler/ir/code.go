package ir

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/gpukit-go/gpukit/internal/compiler/memo"
)

// Code is a program serialised as varints. A program is passed in this form in an operation's
// parameters. Code also serves as the key of caches, such as that of rendered shaders.
type Code string

// Code encodes p.
func (p *Program) Code() Code {
	c := codec{data: make([]byte, 0, 16*len(p.Body)+64)}
	c.program(p)
	return Code(c.data)
}

var decoded memo.Cache[Code, *Program]

// Program decodes c and checks the program. The result is cached and shared between callers,
// so it must not be changed.
func (c Code) Program() (*Program, error) {
	return decoded.Get(c, func() (*Program, error) {
		p, from := new(Program), codec{data: []byte(c), decoding: true}
		from.program(p)
		if from.damaged || len(from.data) > 0 {
			return nil, errors.New("the program's code is damaged")
		}
		if err := p.Check(); err != nil {
			return nil, fmt.Errorf("invalid program: %w", err)
		}
		return p, nil
	})
}

// A codec both encodes and decodes a program, so that the two directions cannot disagree. It
// visits each field, and either appends the field to data or, when decoding, reads the field
// from data.
type codec struct {
	data              []byte
	decoding, damaged bool
	depth             int
}

// maxDepth limits how deeply a decoded program may nest, so that damaged code cannot
// overflow the stack.
const maxDepth = 256

func codeNumber[T ~uint8 | ~int32 | ~int | ~uint64](c *codec, field *T) {
	if !c.decoding {
		c.data = binary.AppendUvarint(c.data, uint64(*field))
		return
	}
	v, n := binary.Uvarint(c.data)
	if n <= 0 {
		c.damaged = true
		return
	}
	*field, c.data = T(v), c.data[n:]
}

func codeList[T any](c *codec, field *[]T, each func(*T)) {
	n := len(*field)
	codeNumber(c, &n)
	if c.decoding && n != 0 {
		if n < 0 || n > len(c.data) || c.depth > maxDepth || c.damaged {
			c.damaged = true
			return
		}
		*field = make([]T, n)
	}
	c.depth++
	for i := range *field {
		each(&(*field)[i])
	}
	c.depth--
}

func (c *codec) text(field *string) {
	letters := []byte(*field)
	codeList(c, &letters, func(b *byte) { codeNumber(c, b) })
	if c.decoding {
		*field = string(letters)
	}
}

func (c *codec) flag(field *bool) {
	bit := boolBits(*field)
	codeNumber(c, &bit)
	if c.decoding {
		*field = bit != 0
	}
}

func (c *codec) program(p *Program) {
	codeList(c, &p.Buffers, func(b *Buffer) {
		c.text(&b.Name)
		codeNumber(c, &b.Type)
	})
	codeList(c, &p.Scalars, func(t *Type) { codeNumber(c, t) })
	codeList(c, &p.Arrays, func(a *Array) {
		codeNumber(c, &a.Type)
		codeNumber(c, &a.Len)
		c.flag(&a.Shared)
		c.text(&a.Name)
		codeList(c, &a.Values, func(v *uint64) { codeNumber(c, v) })
	})
	codeList(c, &p.Registers, func(t *Type) { codeNumber(c, t) })
	codeList(c, &p.Messages, c.text)
	codeList(c, &p.Body, c.instr)
	codeList(c, &p.Results, func(r *Reg) { codeNumber(c, r) })
}

func (c *codec) instr(in *Instr) {
	codeNumber(c, &in.Op)
	for _, r := range [...]*Reg{&in.Dst, &in.A, &in.B, &in.C} {
		codeNumber(c, r)
	}
	codeNumber(c, &in.Imm)
	codeNumber(c, &in.Line)
	if in.Op.IsAtomic() {
		codeNumber(c, &in.Update)
	}
	if in.Op == If || in.Op == Loop || in.Op == Threads {
		codeList(c, &in.Body, c.instr)
		codeList(c, &in.Else, c.instr)
	}
}
