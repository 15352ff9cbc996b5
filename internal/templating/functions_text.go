package templating

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/emerald-flow/emerald/internal/value"
)

var textFunctions = []*function{
	define("string(value)", "The value as it appears in text: null as nothing, lists and objects as JSON.", computes,
		func(m *machine, args []any) any { return m.text(args[0]) }),
	define("upper(text)", "The text in capitals.", computes,
		func(m *machine, args []any) any { return strings.ToUpper(m.string(args[0])) }),
	define("lower(text)", "The text in small letters.", computes,
		func(m *machine, args []any) any { return strings.ToLower(m.string(args[0])) }),
	define("trim(text, characters?)", "The text without white space, or the given characters, at its ends.", computes,
		func(m *machine, args []any) any {
			if len(args) == 1 {
				return strings.TrimSpace(m.string(args[0]))
			}
			text, cut := m.string(args[0]), m.string(args[1])
			m.work(len(text) * len(cut) / bytesPerStep)
			return strings.Trim(text, cut)
		}),
	define("trimPrefix(text, prefix)", "The text without the prefix, if it has it.", computes, onTwoStrings(strings.TrimPrefix)),
	define("trimSuffix(text, suffix)", "The text without the suffix, if it has it.", computes, onTwoStrings(strings.TrimSuffix)),
	define("hasPrefix(text, prefix)", "Whether the text starts with the prefix.", measures, onTwoStrings(strings.HasPrefix)),
	define("hasSuffix(text, suffix)", "Whether the text ends with the suffix.", measures, onTwoStrings(strings.HasSuffix)),
	define("indexOf(text, part)", "The character position of the first match, or -1.", measures, indexBy(strings.Index)),
	define("lastIndexOf(text, part)", "The character position of the last match, or -1.", measures, indexBy(strings.LastIndex)),
	define("split(text, separator, most?)", "The pieces between separators.", computes, splitBy(strings.SplitN)),
	define("splitAfter(text, separator, most?)", "The pieces, each with its separator.", computes, splitBy(strings.SplitAfterN)),
	define("replace(text, old, new, most?)", "The text with each old replaced by new.", computes,
		func(m *machine, args []any) any {
			text, old, replacement := m.string(args[0]), m.string(args[1]), m.string(args[2])
			count := m.atMost(strings.Count(text, old), args[3:])
			m.build(count, len(replacement))
			return strings.Replace(text, old, replacement, count)
		}),
	define("repeat(text, times)", "The text so many times over.", computes,
		func(m *machine, args []any) any {
			text, count := m.string(args[0]), m.count(args[1])
			m.build(count, len(text))
			return strings.Repeat(text, count)
		}),
	define("join(list, separator?)", "The items as one text.", computes,
		func(m *machine, args []any) any {
			items, separator := m.list(args[0]), ""
			if len(args) > 1 {
				separator = m.string(args[1])
			}
			texts := make([]string, len(items))
			for i, item := range items {
				texts[i] = m.text(item)
				m.build(len(texts[i])+len(separator), 1)
			}
			return strings.Join(texts, separator)
		}),
	define("regexMatch(text, pattern)", "The first match followed by its groups, or null.", computes,
		func(m *machine, args []any) any {
			text := m.string(args[0])
			if match := m.pattern(args[1], text).FindStringSubmatch(text); match != nil {
				return m.strings(match)
			}
			return nil
		}),
	define("regexFindAll(text, pattern)", "Every match.", computes,
		func(m *machine, args []any) any {
			text := m.string(args[0])
			return m.strings(m.pattern(args[1], text).FindAllString(text, maxBuilt/bytesPerItem))
		}),
	define("regexReplace(text, pattern, replacement)", "The text with each match replaced; ${1} is the first group.", computes, regexReplace),
}

var encodingFunctions = []*function{
	define("toJSON(value)", "The value as compact JSON, with its digits and key order.", computes,
		func(m *machine, args []any) any { return m.value(args[0]).JSON() }),
	define("fromJSON(text)", "The value that JSON text holds, with its digits and key order.", computes,
		func(m *machine, args []any) any {
			text := m.string(args[0])
			m.build(len(text), 1)
			return m.datum(must(value.Parse([]byte(text))))
		}),
	define("toBase64(text)", "The text's UTF-8 bytes in standard base64.", computes,
		func(m *machine, args []any) any { return base64.StdEncoding.EncodeToString([]byte(m.string(args[0]))) }),
	define("fromBase64(text)", "The UTF-8 text that standard or URL-safe base64 holds.", computes,
		func(m *machine, args []any) any {
			text, encoding := strings.TrimRight(m.string(args[0]), "=\r\n"), base64.RawStdEncoding
			if strings.ContainsAny(text, "-_") {
				encoding = base64.RawURLEncoding
			}
			return m.decoded(string(must(encoding.DecodeString(text))))
		}),
	define("urlEncode(value)", "The value percent-encoded. A URL field does this by itself.", computes,
		func(m *machine, args []any) any { return percentEncode(m.text(args[0])) }),
	define("urlDecode(text)", "The text that a percent-encoded query value holds.", computes,
		func(m *machine, args []any) any {
			text, err := url.QueryUnescape(m.string(args[0]))
			if err != nil {
				fail("urlDecode found a %% without two hexadecimal digits")
			}
			return m.decoded(text)
		}),
	define("sha256(text, encoding?)", `The text's SHA-256 hash, as "hex" (the default) or "base64".`, computes,
		func(m *machine, args []any) any {
			sum := sha256.Sum256([]byte(m.string(args[0])))
			return m.digest(sum[:], args[1:])
		}),
	define("hmacSHA256(text, key, encoding?)", `The text's HMAC-SHA256, as "hex" (the default) or "base64".`, computes,
		func(m *machine, args []any) any {
			mac := hmac.New(sha256.New, []byte(m.string(args[1])))
			mac.Write([]byte(m.string(args[0])))
			return m.digest(mac.Sum(nil), args[2:])
		}),
	define("uuid()", "A random UUID, new on each attempt; run.step_key stays the same.", computes,
		func(*machine, []any) any { return uuid.NewString() }),
}

func characters(text string) int { return utf8.RuneCountInString(text) }

func onTwoStrings[T string | bool](run func(a, b string) T) func(*machine, []any) any {
	return func(m *machine, args []any) any { return run(m.string(args[0]), m.string(args[1])) }
}

func indexBy(find func(text, part string) int) func(*machine, []any) any {
	return func(m *machine, args []any) any {
		text := m.string(args[0])
		if offset := find(text, m.string(args[1])); offset >= 0 {
			return characters(text[:offset])
		}
		return -1
	}
}

func splitBy(split func(text, separator string, most int) []string) func(*machine, []any) any {
	return func(m *machine, args []any) any {
		text, separator := m.string(args[0]), m.string(args[1])
		count := m.atMost(strings.Count(text, separator)+1, args[2:])
		if count > maxBuilt/bytesPerItem {
			panic(fault{errTooLarge})
		}
		return m.strings(split(text, separator, count))
	}
}

// atMost applies an optional limit, which is none if negative.
func (m *machine) atMost(count int, limit []any) int {
	if len(limit) == 0 || m.integer(limit[0]) < 0 {
		return count
	}
	return min(count, m.integer(limit[0]))
}

func (m *machine) count(x any) int {
	n := m.integer(x)
	if n < 0 {
		fail("%s needs a count of 0 or more, not %d", m.doing, n)
	}
	return n
}

func (m *machine) strings(texts []string) []any {
	m.build(len(texts), bytesPerItem)
	items := make([]any, len(texts))
	for i, text := range texts {
		items[i] = text
	}
	return items
}

func regexReplace(m *machine, args []any) any {
	text, replacement := m.string(args[0]), m.string(args[2])
	p, groups := m.pattern(args[1], text), strings.Count(replacement, "$")
	// A first pass bounds the size of the result before any of it is built.
	p.ReplaceAllStringFunc(text, func(match string) string {
		m.build(len(replacement)+groups*len(match), 1)
		return ""
	})
	return p.ReplaceAllString(text, replacement)
}

func (m *machine) decoded(text string) string {
	if !utf8.ValidString(text) {
		fail("%s gives bytes that are not UTF-8 text", m.doing)
	}
	return text
}

func (m *machine) digest(sum []byte, encoding []any) string {
	if len(encoding) == 0 || m.string(encoding[0]) == "hex" {
		return hex.EncodeToString(sum)
	}
	if m.string(encoding[0]) != "base64" {
		fail(`%s needs the encoding "hex" or "base64"`, m.doing)
	}
	return base64.StdEncoding.EncodeToString(sum)
}
