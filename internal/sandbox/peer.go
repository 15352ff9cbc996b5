package sandbox

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/emerald-flow/emerald/internal/value"
)

// MaxMessage bounds one request or answer, in bytes of JSON.
const MaxMessage = 128 << 20

// A frame is its kind, id, and the lengths of its method and body, then those two.
const headerSize = 1 + 8 + 1 + 4

type frameKind byte

const (
	request frameKind = iota
	cancellation
	success
	failure
	lastFailure // the child is not to be used again
	heldUp
)

type frame struct {
	kind   frameKind
	id     uint64
	method string
	body   []byte
}

// Handler answers the other side's calls, many at once. Its context ends when
// the caller gives up or goes away.
type Handler func(ctx context.Context, method string, params value.Value) (value.Value, error)

// Error is a failure that the other side reported.
type Error struct {
	Message string
	// Spent is set if the child was stopped halfway, and should be replaced.
	Spent bool
}

func (e *Error) Error() string { return e.Message }

// ErrHeldUp answers a call that has not begun, since other code will not give way.
var ErrHeldUp = errors.New("another call is holding it up")

var (
	errClosed   = errors.New("the connection has closed")
	errTooLarge = fmt.Errorf("the data is larger than the limit of %d MB", MaxMessage>>20)
)

// Peer is one end of the pipes between parent and child. Either may call the other.
type Peer struct {
	closed chan struct{}

	writing sync.Mutex
	out     io.Writer

	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]chan frame
	serving map[uint64]context.CancelFunc
}

func newPeer(out io.Writer) *Peer {
	return &Peer{out: out, closed: make(chan struct{}), waiting: map[uint64]chan frame{}, serving: map[uint64]context.CancelFunc{}}
}

// Call asks the other side, and waits for its answer or the end of ctx.
func (p *Peer) Call(ctx context.Context, method string, params value.Value) (value.Value, error) {
	answer := make(chan frame, 1)
	p.mu.Lock()
	p.lastID++
	id := p.lastID
	p.waiting[id] = answer
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.waiting, id)
	}()
	if err := p.send(request, id, method, params.JSON()); err != nil {
		return value.Value{}, err
	}
	select {
	case f := <-answer:
		if f.kind == heldUp {
			return value.Value{}, ErrHeldUp
		} else if f.kind != success {
			return value.Value{}, &Error{Message: string(f.body), Spent: f.kind == lastFailure}
		}
		return value.Parse(f.body)
	case <-ctx.Done():
		_ = p.send(cancellation, id, "", "") // if this fails, so has the call
		return value.Value{}, ctx.Err()
	case <-p.closed:
		return value.Value{}, errClosed
	}
}

func (p *Peer) send(kind frameKind, id uint64, method, body string) error {
	if len(body) > MaxMessage {
		return errTooLarge
	}
	method = method[:min(len(method), 255)]
	out := append(make([]byte, 0, headerSize+len(method)+len(body)), byte(kind))
	out = append(binary.LittleEndian.AppendUint64(out, id), byte(len(method)))
	out = binary.LittleEndian.AppendUint32(out, uint32(len(body)))
	out = append(append(out, method...), body...)
	p.writing.Lock()
	defer p.writing.Unlock()
	if _, err := p.out.Write(out); err != nil {
		return errClosed
	}
	return nil
}

func readFrame(in io.Reader) (frame, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(in, header[:]); err != nil {
		return frame{}, err
	}
	methodSize, bodySize := int(header[9]), binary.LittleEndian.Uint32(header[10:])
	if bodySize > MaxMessage {
		return frame{}, errTooLarge
	}
	rest := make([]byte, methodSize+int(bodySize))
	_, err := io.ReadFull(in, rest)
	return frame{frameKind(header[0]), binary.LittleEndian.Uint64(header[1:]), string(rest[:methodSize]), rest[methodSize:]}, err
}

// listen reads frames until the other side has gone. It returns the handlers that are still at work.
func (p *Peer) listen(in io.Reader, handle Handler) *sync.WaitGroup {
	defer close(p.closed)
	life, end := context.WithCancel(context.Background())
	defer end()
	handlers := new(sync.WaitGroup)
	for buffered := bufio.NewReaderSize(in, 64<<10); ; {
		f, err := readFrame(buffered)
		if err != nil {
			return handlers
		}
		p.mu.Lock()
		switch f.kind {
		case request:
			ctx, cancel := context.WithCancel(life)
			p.serving[f.id] = cancel
			handlers.Go(func() { p.answer(ctx, f, handle) })
		case cancellation:
			p.release(f.id)
		default:
			if answer := p.waiting[f.id]; answer != nil {
				delete(p.waiting, f.id)
				answer <- f
			}
		}
		p.mu.Unlock()
	}
}

// release ends a handler's context, under the lock.
func (p *Peer) release(id uint64) {
	if cancel := p.serving[id]; cancel != nil {
		delete(p.serving, id)
		cancel()
	}
}

func (p *Peer) answer(ctx context.Context, f frame, handle Handler) {
	result, err := value.Parse(f.body)
	if err == nil {
		result, err = handle(ctx, f.method, result)
	}
	if err == nil {
		err = p.send(success, f.id, "", result.JSON())
	}
	if err != nil {
		kind, message := failure, err.Error()
		if reported, ok := errors.AsType[*Error](err); ok && reported.Spent {
			kind = lastFailure
		} else if errors.Is(err, ErrHeldUp) {
			kind = heldUp
		}
		_ = p.send(kind, f.id, "", message[:min(len(message), MaxMessage)]) // it fails only if the caller has gone
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.release(f.id)
}
