package parquet

// chunkReader reads the bytes of one chunk, and no others.
type chunkReader struct {
	file        *File
	offset, end int64  // of the next unread byte, and of the chunk
	unread      []byte // the bytes from offset on that have been fetched
	buffer      []byte

	readAhead  int
	sparing    bool  // pages are being passed over, so reading ahead would be a waste
	rowsPassed int64 // in pages that were passed over
}

func (r *chunkReader) reset(f *File, m *chunkMeta, readAhead int) {
	*r = chunkReader{file: f, offset: m.start(), end: m.start() + m.StoredSize, buffer: r.buffer, readAhead: readAhead}
}

// peek returns at least size bytes, or all that are left. They are valid until the next call.
func (r *chunkReader) peek(size int) ([]byte, error) {
	left := r.end - r.offset
	if int64(len(r.unread)) >= min(int64(size), left) {
		return r.unread, nil
	}
	if !r.sparing {
		size = max(size, r.readAhead)
	}
	r.buffer = resize(r.buffer, int(min(int64(size), left)))
	kept := copy(r.buffer, r.unread)
	r.unread = r.buffer
	return r.unread, readAt(r.file.source, r.buffer[kept:], r.offset+int64(kept))
}

// discard moves on by size bytes, which need not have been fetched.
func (r *chunkReader) discard(size int64) {
	r.offset += size
	r.unread = r.unread[min(size, int64(len(r.unread))):]
}

// allowForDictionaryHeader lengthens the chunk in a file of parquet-mr 1.2.8 or older, which left
// the header of the dictionary's page out of a chunk's size.
func (r *chunkReader) allowForDictionaryHeader(size int64) {
	if r.file.shortChunks {
		r.end = min(r.end+size, r.file.dataEnd)
	}
}
