package driver

import (
	"errors"
	"fmt"

	"github.com/emerald-flow/emerald/internal/egress"
	"github.com/emerald-flow/emerald/internal/sandbox/hostio"
	"github.com/emerald-flow/emerald/internal/value"
)

// Env is what the host gives one instance, whatever its runtime.
type Env struct {
	Log             *Log
	Access          hostio.Access
	HTTP            *egress.Client
	State, Settings Table
	// Emit puts an event of the plugin's own on the bus.
	Emit func(event value.Value) error
	// Fresh is set until the plugin has started for the first time.
	Fresh bool
}

// Table is values by key, which outlast the server.
type Table interface {
	// All gives one object.
	All() (value.Value, error)
	// Get gives an absent value for a key that is not there.
	Get(key string) (value.Value, error)
	// Set removes the key if the value is null.
	Set(key string, v value.Value) error
}

// ErrNoSuchCall is Serve's answer to a method that it does not have.
var ErrNoSuchCall = errors.New("the host has no such call")

// Serve answers the calls that every runtime's plugins may make.
func (e *Env) Serve(method string, params value.Value) (value.Value, error) {
	key := params.Get("key").Text()
	switch method {
	case "log":
		e.Log.Print(params.Get("level").Text(), params.Get("message").Text())
		return value.Null, nil
	case "state.get":
		return e.State.Get(key)
	case "state.set":
		return value.Null, e.State.Set(key, params.Get("value"))
	case "state.all":
		return e.State.All()
	case "settings.set":
		return value.Null, e.Settings.Set(key, params.Get("value"))
	case "settings.all":
		return e.Settings.All()
	}
	return value.Value{}, fmt.Errorf("%w: %s", ErrNoSuchCall, method)
}
