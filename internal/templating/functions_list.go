package templating

import (
	"slices"
	"strings"
	"time"

	"github.com/emerald-flow/emerald/internal/value"
)

var listFunctions = []*function{
	define("len(value)", "The number of items, keys or characters.", measures,
		func(m *machine, args []any) any {
			if items, ok := args[0].([]any); ok {
				return len(items)
			}
			if v, ok := args[0].(value.Value); ok && v.Kind() >= value.KindArray {
				return v.Len()
			}
			if _, ok := asString(args[0]); !ok {
				m.refuse("a list, an object or a string", args[0])
			}
			return characters(m.string(args[0]))
		}),
	define("type(value)", "One of nil, bool, int, float, string, array, map, date and duration.", measures, typeOf),
	define("first(list)", "The first item, or null.", moves, itemAt(0)),
	define("last(list)", "The last item, or null.", moves, itemAt(-1)),
	define("get(value, key)", "A member or an item, or null if there is none.", computes,
		func(m *machine, args []any) any { return m.member(args[0], args[1], true, nil) }),
	define("take(list, count)", "The first items.", moves,
		func(m *machine, args []any) any { return m.slice(m.list(args[0]), 0, m.count(args[1])) }),
	define("reverse(list)", "The items from last to first.", moves,
		func(m *machine, args []any) any {
			items := m.concat(args)
			slices.Reverse(items)
			return items
		}),
	define("concat(lists…)", "The lists joined into one.", moves, func(m *machine, args []any) any { return m.concat(args) }),
	define("flatten(list)", "The items of a list and of all lists within it.", moves,
		func(m *machine, args []any) any { return m.flatten([]any{}, m.list(args[0]), 0) }),
	define("uniq(list)", "The first of each set of equal items.", moves,
		func(m *machine, args []any) any {
			seen := map[string]bool{}
			return slices.DeleteFunc(m.concat(args), func(item any) bool {
				key := m.value(item).Key()
				m.work(len(key) / 4)
				repeated := seen[key]
				seen[key] = true
				return repeated
			})
		}),
	define("sort(list, order?)", `The items in order, "asc" or "desc".`, moves,
		func(m *machine, args []any) any {
			items := m.list(args[0])
			return m.sort(items, items, args[1:])
		}),
	define("keys(object)", "The keys, in order.", computes, eachMember(func(name string, _ any) any { return name })),
	define("values(object)", "The values, in order.", moves, eachMember(func(_ string, member any) any { return member })),
	define("toPairs(object)", "A [key, value] list for each member.", moves,
		eachMember(func(name string, member any) any { return []any{name, member} })),
	define("fromPairs(list)", "The object that [key, value] lists describe; of equal keys the last counts.", moves,
		func(m *machine, args []any) any {
			var object value.Builder
			for _, item := range m.list(args[0]) {
				pair := m.list(item)
				if len(pair) != 2 {
					fail("fromPairs needs [key, value] lists, not one of length %d", len(pair))
				}
				m.set(&object, m.key(pair[0]), m.value(pair[1]))
			}
			return object.Value()
		}),
	define("merge(objects…)", "The objects laid over each other, one level deep; the last counts.", moves,
		func(m *machine, args []any) any {
			var object value.Builder
			for _, arg := range args {
				for name, member := range m.object(arg).Members() {
					m.set(&object, name, member)
				}
			}
			return object.Value()
		}),
}

func typeOf(m *machine, args []any) any {
	switch args[0].(type) {
	case []any:
		return "array"
	case time.Time:
		return "date"
	case time.Duration:
		return "duration"
	}
	v := m.value(args[0])
	if v.Kind() == value.KindNumber && strings.ContainsAny(v.JSON(), ".eE") {
		return "float"
	}
	return [...]string{"nil", "bool", "int", "string", "array", "map"}[v.Kind()]
}

func itemAt(index int) func(*machine, []any) any {
	return func(m *machine, args []any) any {
		if !isList(args[0]) {
			m.refuse("a list", args[0])
		}
		return m.member(args[0], index, true, nil)
	}
}

func (m *machine) concat(lists []any) []any {
	joined := []any{}
	for _, list := range lists {
		items := m.list(list)
		m.build(len(items), bytesPerItem)
		joined = append(joined, items...)
	}
	return joined
}

func (m *machine) flatten(flat, items []any, depth int) []any {
	checkDepth(depth)
	m.build(len(items), bytesPerItem)
	for _, item := range items {
		if isList(item) {
			flat = m.flatten(flat, m.list(item), depth+1)
		} else {
			flat = append(flat, item)
		}
	}
	return flat
}

func eachMember(pick func(name string, member any) any) func(*machine, []any) any {
	return func(m *machine, args []any) any {
		object := m.object(args[0])
		m.build(object.Len(), 2*bytesPerItem)
		items := make([]any, 0, object.Len())
		for name, member := range object.Members() {
			items = append(items, pick(name, m.datum(member)))
		}
		return items
	}
}
