package httpclient

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"sync"

	"golang.org/x/sync/semaphore"

	"nbscout/crawl"
)

const (
	// SharedBudget is the maximum number of response bytes that the process buffers at once.
	SharedBudget = 128 << 20
	// readChunkSize is the size of one read. A smaller body bypasses the budget, so listings never wait for archives.
	readChunkSize = 256 << 10
)

var sharedBudget = sync.OnceValue(func() *Budget { return NewBudget(SharedBudget) })

// A Budget limits the memory used by responses in flight.
//
// A response acquires its Content-Length, or else its size limit, in one call, and releases the surplus after the body
// is read. Incremental acquisition could deadlock partially read responses.
type Budget struct {
	size      int64
	available *semaphore.Weighted
}

// NewBudget returns a budget of size bytes. A larger response acquires the whole budget.
func NewBudget(size int64) *Budget {
	return &Budget{size: size, available: semaphore.NewWeighted(size)}
}

// readBody reads a body of length bytes (-1 if unknown), up to limit. The caller must call release even on error.
func (b *Budget) readBody(
	ctx context.Context, body io.Reader, length, limit int64,
) (data []byte, release func(), err error) {
	var acquired int64
	release = func() { b.available.Release(acquired) }
	newSizeError := func() error { return fmt.Errorf("%w: the response exceeds %d bytes", crawl.ErrTooLarge, limit) }
	if length > limit {
		return nil, release, newSizeError()
	}
	// Read in chunks: a buffer that doubles would allocate up to four times the acquired size.
	var chunks [][]byte
	for size, last := int64(0), false; !last; {
		if acquired == 0 && max(size, length) >= readChunkSize {
			required := min(cmp.Or(max(length, 0), limit), b.size)
			if err := b.available.Acquire(ctx, required); err != nil {
				return nil, release, err
			}
			acquired = required
		}
		chunk, err := io.ReadAll(io.LimitReader(body, readChunkSize))
		if err != nil {
			return nil, release, err
		}
		size += int64(len(chunk))
		if size > limit {
			return nil, release, newSizeError()
		}
		chunks, last = append(chunks, chunk), len(chunk) < readChunkSize
	}
	data = bytes.Join(chunks, nil)
	surplus := acquired - int64(len(data))
	if surplus > 0 {
		b.available.Release(surplus)
		acquired -= surplus
	}
	return data, release, nil
}
