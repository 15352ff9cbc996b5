package api

import (
	"bytes"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/emerald-flow/emerald/internal/workspace"
	"github.com/gorilla/websocket"
	"github.com/labstack/echo/v4"
)

const (
	maxStreams = 1000
	// A stream reads the feed at each tick, so a burst of commits is one message.
	streamTick    = 40 * time.Millisecond
	heartbeat     = time.Second
	recheckCaller = 10 * time.Second
	writePatience = 10 * time.Second
)

var (
	openStreams atomic.Int32
	// The origin has been checked by the time of the upgrade.
	upgrader = websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}
)

func (s *server) sameOrigin(req *http.Request) bool {
	origin := req.Header.Get("Origin")
	parsed, err := url.Parse(origin)
	return origin == "" || strings.EqualFold(origin, s.publicOrigin()) || err == nil && strings.EqualFold(parsed.Host, req.Host)
}

// events streams run and step events until the client leaves or loses its credentials.
func (s *server) events(c echo.Context) error {
	req := c.Request()
	if !s.sameOrigin(req) {
		return s.foreignOrigin(req)
	}
	if _, err := s.identify(req); err != nil {
		return err
	}
	defer openStreams.Add(-1)
	if openStreams.Add(1) > maxStreams {
		return newFailure(http.StatusTooManyRequests, "too many event streams are open")
	}
	pipeline, seq := c.QueryParam("pipeline"), c.QueryParam("after")
	defer s.Feed.Watch(pipeline)()
	// Read before the upgrade, so that whatever the client does once connected comes after it.
	batch := s.Feed.Since(seq, pipeline)
	conn, err := upgrader.Upgrade(c.Response(), req, nil)
	if err != nil {
		return nil // the upgrader has answered
	}
	defer conn.Close()
	gone := discardMessages(conn)
	var sent time.Time
	for checked := time.Now(); ; batch = s.Feed.Since(batch.Seq, pipeline) {
		if len(batch.Events) > 0 || batch.Reset || time.Since(sent) >= heartbeat {
			if sent = time.Now(); send(conn, batch) != nil {
				return nil // the client has gone, or is too slow
			}
		}
		if time.Since(checked) > recheckCaller {
			if _, err := s.identify(req); err != nil {
				return nil // reconnecting tells the client why
			}
			checked = time.Now()
		}
		pause := streamTick
		if batch.Reset {
			pause = heartbeat // each reset costs the client a fetch
		}
		select {
		case <-time.After(pause):
		case <-gone:
			return nil
		case <-s.Stopping:
			return nil
		}
	}
}

func send(conn *websocket.Conn, batch workspace.EventBatch) error {
	var text bytes.Buffer
	if err := exactJSON.Marshal(&text, batch); err != nil {
		return err
	}
	if err := conn.SetWriteDeadline(time.Now().Add(writePatience)); err != nil {
		return err
	}
	return conn.WriteMessage(websocket.TextMessage, text.Bytes())
}

// discardMessages reads, which handles pings and closes, and signals the end of the connection.
func discardMessages(conn *websocket.Conn) <-chan struct{} {
	gone := make(chan struct{})
	conn.SetReadLimit(1 << 10)
	go func() {
		defer close(gone)
		for {
			if _, _, err := conn.NextReader(); err != nil {
				return
			}
		}
	}()
	return gone
}
