package seqio

import "bytes"

// Mate returns the part of a header that two mates share, and which of them the
// header says that the read is: 1, 2, or 0 if it does not say.
func Mate(header []byte) (id []byte, mate int) {
	id = header
	end := bytes.IndexAny(header, " \t")
	if end >= 0 {
		id = header[:end]
		// Illumina writes "ID 2:N:0:INDEX".
		rest := header[end+1:]
		if len(rest) > 3 && rest[1] == ':' && (rest[2] == 'N' || rest[2] == 'Y') && rest[3] == ':' {
			mate = mateNumber(rest[0])
		}
	}
	n := len(id)
	switch {
	case n > 3 && string(id[1:3]) == "RR" && bytes.Count(id, []byte(".")) == 2:
		// fastq-dump -I writes RUN.SPOT.MATE, as in SRR1.5.2.
		return id[:bytes.LastIndexByte(id, '.')], mateNumber(id[n-1])
	case n > 1 && id[n-2] == '/' && mateNumber(id[n-1]) != 0:
		return id[:n-2], mateNumber(id[n-1])
	}
	return id, mate
}

// mateNumber counts a third read as the second, since an index then lies between them.
func mateNumber(digit byte) int {
	switch digit {
	case '1':
		return 1
	case '2', '3':
		return 2
	}
	return 0
}
