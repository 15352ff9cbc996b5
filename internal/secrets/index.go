package secrets

import "slices"

const indexPrefix = 8

// formIndex finds any number of forms in one pass over the text, for runs that
// derive a value from a secret for each item of a loop.
type formIndex struct {
	lengths map[string][]int // of the forms' texts, by their prefix
	forms   map[string][]form
}

// add refuses a form whose text is too short to index.
func (x *formIndex) add(f form) bool {
	if len(f.text) < indexPrefix {
		return false
	}
	if x.forms == nil {
		x.lengths, x.forms = map[string][]int{}, map[string][]form{}
	}
	if prefix := f.text[:indexPrefix]; !slices.Contains(x.lengths[prefix], len(f.text)) {
		x.lengths[prefix] = append(x.lengths[prefix], len(f.text))
	}
	x.forms[f.text] = append(x.forms[f.text], f)
	return true
}

func (x *formIndex) find(text string, spans [][]int) [][]int {
	if x.forms == nil {
		return spans
	}
	var searched map[string]bool
	for at := 0; at+indexPrefix <= len(text); at++ {
		for _, length := range x.lengths[text[at:at+indexPrefix]] {
			candidate := text[at:min(at+length, len(text))]
			for _, f := range x.forms[candidate] {
				if f.pattern == nil {
					spans = append(spans, []int{at, at + len(candidate)})
				} else if !searched[candidate] {
					spans = f.find(text, spans)
				}
			}
			if x.forms[candidate] != nil {
				if searched == nil {
					searched = map[string]bool{}
				}
				searched[candidate] = true
			}
		}
	}
	return spans
}
