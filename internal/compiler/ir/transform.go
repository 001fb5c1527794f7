package ir

// Transform returns a rewritten copy of p. It calls f with each instruction in the order of [Walk], and
// f emits that instruction's replacement through b. To keep the instruction, f passes it to keep, which
// also transforms the instructions nested in it. The pointer is to the instruction in p, which f must not
// change.
func (b *Builder) Transform(p *Program, f func(in *Instr, keep func(Instr))) *Program {
	var block func(body []Instr)
	keep := func(in Instr) {
		body, otherwise := in.Body, in.Else
		in.Body, in.Else = b.Nested(func() { block(body) }), b.Nested(func() { block(otherwise) })
		b.Line = in.Line
		b.Emit(in)
	}
	block = func(body []Instr) {
		for i := range body {
			b.Line = body[i].Line
			f(&body[i], keep)
		}
	}
	block(p.Body)
	return b.Program(p.Results...)
}

// Each emits every instruction of body unchanged.
func (b *Builder) Each(body []Instr) { b.p.Body = append(b.p.Body, body...) }
