package llm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/emerald-flow/emerald/internal/value"
	"github.com/go-json-experiment/json/jsontext"
)

// openAIReader reads Chat Completions as compatible servers really write it.
type openAIReader struct {
	stream           func(string)
	content, refusal strings.Builder
	// thoughts holds the fields that grow like the content, and extra those that arrive whole.
	thoughts pieces
	extra    value.Builder
	details  []*pieces
	calls    []*partialCall
	finish   string
	usage    Usage
	size     int
}

type partialCall struct {
	index, id, name string
	arguments       []byte
	extra           value.Builder
}

func (r *openAIReader) oversized() bool { return r.size > maxAnswerBytes || len(r.calls) > maxCalls }

func (r *openAIReader) event(chunk value.Value) bool {
	r.choice(chunk, "delta")
	return false
}

func (r *openAIReader) whole(body value.Value) { r.choice(body, "message") }

func (r *openAIReader) choice(body value.Value, key string) {
	if usage := body.Get("usage"); usage.Kind() == value.KindObject {
		prompt, completion := count(usage.Get("prompt_tokens")), count(usage.Get("completion_tokens"))
		r.usage = Usage{prompt, completion, max(count(usage.Get("total_tokens")), prompt+completion)}
	}
	for _, choice := range body.Get("choices").Elements() {
		if count(choice.Get("index")) != 0 {
			continue
		}
		r.finish = cmp.Or(choice.Get("finish_reason").Text(), r.finish)
		for name, v := range choice.Get(key).Members() {
			if v.Kind() != value.KindNull {
				r.field(name, v, key == "message")
			}
		}
	}
}

func (r *openAIReader) field(name string, v value.Value, whole bool) {
	switch name {
	case "content":
		if v.Kind() != value.KindArray {
			r.write(v.Text())
		}
		for _, part := range v.Elements() {
			r.write(part.Get("text").Text())
		}
		return
	case "tool_calls":
		for _, delta := range v.Elements() {
			if r.oversized() {
				return
			}
			r.callDelta(delta, whole)
		}
		return
	case "refusal":
		r.refusal.WriteString(v.Text())
	case "reasoning_content", "reasoning":
		r.thoughts.grow(name, v.Text())
	case "reasoning_details":
		for _, detail := range v.Elements() {
			r.size -= r.detail(detail, whole)
		}
	case "extra_content", "provider_specific_fields", "thinking_blocks":
		r.extra.Set(name, v)
	default:
		return
	}
	r.size += len(v.JSON())
}

func (r *openAIReader) write(text string) {
	r.content.WriteString(text)
	r.size += len(text)
	r.stream(text)
}

// detail joins the fragments of OpenRouter's reasoning blocks. It returns how many bytes it did not keep.
func (r *openAIReader) detail(detail value.Value, whole bool) (spared int) {
	var last *pieces
	if len(r.details) > 0 {
		last = r.details[len(r.details)-1]
	}
	grows := !detail.Get("text").IsZero() || !detail.Get("summary").IsZero() || !detail.Get("signature").IsZero()
	if whole || !grows || last == nil || last.Get("type").JSON() != detail.Get("type").JSON() || last.Get("index").JSON() != detail.Get("index").JSON() {
		last = &pieces{}
		r.details = append(r.details, last)
	} else {
		spared = len(detail.JSON())
	}
	for name, v := range detail.Members() {
		if (name == "text" || name == "summary") && v.Kind() == value.KindString {
			last.grow(name, v.Text())
			spared = max(0, spared-len(v.JSON()))
		} else if v.Text() != "" || last.Get(name).IsZero() {
			last.Set(name, v)
		}
	}
	return spared
}

func (r *openAIReader) callDelta(delta value.Value, whole bool) {
	function := delta.Get("function")
	index, id, name, arguments := delta.Get("index").Text(), delta.Get("id").Text(), function.Get("name").Text(), function.Get("arguments").Text()
	call := r.continued(index, id, name, arguments)
	if call == nil || whole {
		call = &partialCall{index: index}
		r.calls = append(r.calls, call)
	}
	call.id, call.name, call.arguments = cmp.Or(call.id, id), cmp.Or(call.name, name), append(call.arguments, arguments...)
	r.size += len(arguments) + len(name) + len(id)
	for key, v := range delta.Members() {
		if v.Kind() != value.KindNull && !slices.Contains([]string{"index", "id", "type", "function"}, key) {
			call.extra.Set(key, v)
			r.size += len(key) + len(v.JSON())
		}
	}
}

// continued finds the call that a fragment belongs to. The index does not tell
// by itself: some servers give every call the index 0, or none, or no id.
func (r *openAIReader) continued(index, id, name, arguments string) *partialCall {
	var latest *partialCall
	for _, call := range slices.Backward(r.calls) {
		if index != "" && call.index != index {
			continue
		}
		if id != "" && call.id == id {
			latest = call
			break
		}
		latest = cmp.Or(latest, call)
	}
	if latest == nil || name == "" || latest.name == "" {
		return latest
	}
	otherID := id != "" && latest.id != "" && id != latest.id
	startsOver := strings.HasPrefix(strings.TrimSpace(arguments), "{") && jsontext.Value(latest.arguments).IsValid()
	if otherID || name != latest.name || startsOver {
		return nil
	}
	return latest
}

func (r *openAIReader) answer() (Answer, bool) {
	a := Answer{Message: Message{Text: r.content.String()}, Usage: r.usage, CutOff: r.finish == "length", Refusal: r.refusal.String()}
	if r.finish == "content_filter" {
		a.Refusal = cmp.Or(a.Refusal, "the provider's content filter stopped the answer")
	}
	thoughts := r.thoughts.value()
	a.Reasoning = cmp.Or(thoughts.Get("reasoning_content").Text(), thoughts.Get("reasoning").Text())
	var calls, details []value.Value
	for _, call := range r.calls {
		calls = append(calls, value.Merge(a.addCall(call.id, call.name, string(call.arguments)).OpenAI(), call.extra.Value()))
	}
	for _, detail := range r.details {
		details = append(details, detail.value())
	}
	native := []value.Member{text("role", "assistant"), text("content", a.Text)}
	if calls != nil {
		if native = append(native, member("tool_calls", value.Array(calls...))); a.Text == "" {
			native[1].Value = value.Null
		}
	}
	if details != nil {
		native = append(native, member("reasoning_details", value.Array(details...)))
	}
	a.Native = value.Merge(value.Object(native...), thoughts, r.extra.Value())
	return a, r.finish != ""
}

// pieces is an object, some of whose strings arrive in fragments.
type pieces struct {
	value.Builder
	growing map[string]*strings.Builder
}

func (p *pieces) grow(name, fragment string) {
	if p.growing[name] == nil {
		if p.growing == nil {
			p.growing = map[string]*strings.Builder{}
		}
		p.growing[name] = &strings.Builder{}
		p.growing[name].WriteString(p.Get(name).Text())
		p.Set(name, value.Null) // holds its place
	}
	p.growing[name].WriteString(fragment)
}

func (p *pieces) value() value.Value {
	for name, grown := range p.growing {
		p.Set(name, value.String(grown.String()))
	}
	return p.Value()
}
