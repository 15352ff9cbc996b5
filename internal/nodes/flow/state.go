package flow

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/emerald-flow/emerald/pkg/nodespec"
)

type stateConfig struct {
	Operation string        `json:"operation" default:"get" is:"literal" options:"get=Get,set=Set,setIfAbsent=Set if absent,compareAndSet=Compare and set,increment=Increment,delete=Delete"`
	Key       string        `json:"key" is:"required" placeholder:"seen/{{input.id}}" doc:"Each pipeline has its own keys."`
	Value     value.Value   `json:"value" default:"true" is:"takesNull,takesEmpty" showIf:"operation=set|setIfAbsent|compareAndSet"`
	Expected  value.Value   `json:"expected" is:"takesEmpty" showIf:"operation=compareAndSet" doc:"The value is set only if it now equals this; null stands for none."`
	Default   value.Value   `json:"default" is:"takesEmpty" showIf:"operation=get" doc:"Given when nothing is stored."`
	By        int64         `json:"by" default:"1" showIf:"operation=increment"`
	TTL       nodespec.Span `json:"ttl" label:"Forget after" placeholder:"30d" is:"advanced" showIf:"operation=set|setIfAbsent|compareAndSet|increment"`
}

// kept is a value with the secrets that are in it, so that later runs mask them too.
type kept struct {
	Value   value.Value `json:"value"`
	Secrets []string    `json:"secrets,omitempty"`
}

func state(db Store, key *secrets.Key) *catalog.Node {
	return catalog.Define(catalog.Node{
		Spec: catalog.Spec{
			Type: "logic:state", Label: "State", Icon: "database", Color: flowColor, MenuPath: []string{"Flow"},
			Description: "Read or change a value that is kept between runs, such as a cursor. Each change is atomic, and happens once.",
			Hints: []catalog.Hint{
				{Expression: "input.value", Label: "The value now"}, {Expression: "input.previous", Label: "The value before"},
				{Expression: "input.existed", Label: "Whether one was stored"}, {Expression: "input.changed", Label: "Whether this node wrote"},
			},
		},
		Effect: catalog.Always(catalog.Repeatable),
	}, func(_ context.Context, call *catalog.Call, c stateConfig) (catalog.Outcome, error) {
		id := call.Identity()
		run, _ := journal.ParseRunID(id.Run)
		box := stateBox{key, "state " + id.Pipeline}
		sealed, err := db.ChangeState(store.StateChange{
			Pipeline: id.Pipeline, Key: c.Key, Run: run, StepKey: id.StepKey,
			Apply: func(stored []byte) (store.StateUpdate, error) { return c.update(call, box, stored) },
		})
		if err != nil {
			return catalog.Outcome{}, err
		}
		outcome, err := box.open(sealed)
		for _, secret := range outcome.Secrets {
			call.Conceal(secret)
		}
		return catalog.Outcome{Output: outcome.Value}, err
	})
}

func (c stateConfig) update(call *catalog.Call, box stateBox, stored []byte) (update store.StateUpdate, err error) {
	before, err := box.open(stored)
	if err != nil {
		return update, err
	}
	after, write, err := c.next(before.Value)
	if err != nil {
		return update, catalog.Permanent(err)
	}
	known := slices.Concat(before.Secrets, call.Secrets())
	if update.Write = write; write && !after.IsZero() {
		update.Sealed = box.seal(after, known)
		if c.TTL > 0 {
			update.ExpiresAt = journal.TimeOf(call.Now().Add(c.TTL.Duration()))
		}
	}
	update.Outcome = box.seal(value.Object(
		member("key", value.String(c.Key)), member("value", after), member("previous", before.Value),
		member("existed", value.Bool(stored != nil)), member("changed", value.Bool(write)),
	), known)
	return update, nil
}

// next returns the value after the operation, and whether to store it.
func (c stateConfig) next(now value.Value) (value.Value, bool, error) {
	switch c.Operation {
	case "get":
		return cmp.Or(now, c.Default), false, nil
	case "delete":
		return value.Value{}, !now.IsZero(), nil
	case "increment":
		n, whole := cmp.Or(now, value.Int(0)).Int64()
		if sum := n + c.By; whole && (sum > n) == (c.By > 0) {
			return value.Int(sum), true, nil
		}
		return now, false, fmt.Errorf("cannot add %d to %q: it must hold a whole number, and stay within 64 bits", c.By, c.Key)
	}
	if c.Operation == "setIfAbsent" && !now.IsZero() || c.Operation == "compareAndSet" && !value.Equal(now, c.Expected) {
		return now, false, nil
	}
	return c.Value, true, nil
}

type stateBox struct {
	key   *secrets.Key
	label string
}

func (b stateBox) seal(v value.Value, known []string) []byte {
	k := kept{Value: v}
	for _, secret := range known {
		if !slices.Contains(k.Secrets, secret) && secrets.NewMasker([]string{secret}).Value(v).JSON() != v.JSON() {
			k.Secrets = append(k.Secrets, secret)
		}
	}
	text, _ := value.Of(k) // a value and strings always encode
	return b.key.Seal([]byte(text.JSON()), b.label)
}

func (b stateBox) open(sealed []byte) (k kept, err error) {
	if sealed == nil {
		return k, nil
	}
	text, err := b.key.Open(sealed, b.label)
	if err == nil {
		err = value.Decode(value.Trusted(string(text)), &k)
	}
	return k, err
}
