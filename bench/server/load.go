package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// maxRequests bounds a pass, whatever its time.
const maxRequests = 2_000_000

// load is requests to one webhook, each of whose answers is checked.
type load struct {
	path, body  string
	connections int
	status      int
	// want is the whole answer, or empty to take any.
	want string
}

type measured struct {
	requests int
	rate     float64
	p50, p99 time.Duration
}

// run sends until the time or the count is used up.
func (l load) run(address string, limit time.Duration, count int) (measured, error) {
	request := fmt.Appendf(nil, "POST /webhook/%s HTTP/1.1\r\nHost: %s\r\nUser-Agent: bench\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
		l.path, address, len(l.body), l.body)
	var sent atomic.Int64
	var workers sync.WaitGroup
	times, errs := make([][]time.Duration, l.connections), make([]error, l.connections)
	began := time.Now()
	for i := range l.connections {
		workers.Go(func() {
			times[i], errs[i] = l.work(address, request, func() bool { return time.Since(began) < limit && sent.Add(1) <= int64(count) })
		})
	}
	workers.Wait()
	took, all := time.Since(began), slices.Sorted(slices.Values(slices.Concat(times...)))
	if err := errors.Join(errs...); err != nil {
		return measured{}, fmt.Errorf("%s: %w", l.path, err)
	}
	return measured{len(all), float64(len(all)) / took.Seconds(), all[len(all)/2], all[len(all)*99/100]}, nil
}

// work writes prepared bytes, so that the generator takes little of the machine.
func (l load) work(address string, request []byte, more func() bool) (times []time.Duration, err error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(5 * time.Minute)); err != nil {
		return nil, err
	}
	for reader := bufio.NewReader(conn); more(); {
		began := time.Now()
		if _, err := conn.Write(request); err != nil {
			return nil, err
		}
		response, err := http.ReadResponse(reader, nil)
		if err != nil {
			return nil, err
		}
		body, err := io.ReadAll(response.Body)
		if err = errors.Join(err, response.Body.Close()); err != nil {
			return nil, err
		}
		if response.StatusCode != l.status || l.want != "" && string(body) != l.want {
			return nil, fmt.Errorf("wrong answer: %d %.200s", response.StatusCode, body)
		}
		times = append(times, time.Since(began))
	}
	return times, nil
}
