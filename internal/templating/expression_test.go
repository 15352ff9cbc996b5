package templating

import (
	"math/big"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/expr-lang/expr/builtin"
	"pgregory.net/rapid"

	"github.com/emerald-flow/emerald/internal/value"
)

func TestLookupsAreStrict(t *testing.T) {
	checkExpressions(t, [][2]string{
		{`input.user.a.b[1]`, `20`},
		{`user.a.b[-1]`, `20`},
		{`user["odd key"]`, `2`},
		{`values[n - 4]`, `1`},
		{`input.none`, `null`},
		{`trigger.body.id`, `7`},
		{`$('action:http-1/x').from`, `"action:http-1/x"`},
		{`run.id + run.callback_url("w")`, `"r1https://flow.example.com/cb/w"`},
		{`input.user.nope`, `error: input.user.nope does not exist: input.user has the keys z, a, "odd key"`},
		{`nope`, `error: input.nope does not exist: input has the keys n, id,`},
		{`user.a.b[2]`, `error: the length of input.user.a.b is 2`},
		{`none.x`, `error: input.none is null`},
		{`values.length`, `error: use len(input.values)`},
		{`map(rows, .nope)`, `error: #.nope does not exist: # has the keys z, p, g`},
		{`first(rows).nope`, `error: first(rows).nope does not exist`},
		{`user[name]`, `error: user.Ada does not exist`},
		{`fromPairs(map(1..30, ["k" + string(#), #])).x`, `error: k20 and 10 more`},
		{`$('skipped').x`, `error: node skipped did not run`},
		{`secret.nope`, `error: secret.nope is not set`},
		{`item`, `error: item only exists inside a loop`},
	})
}

func TestMissingValuesAreExcusedOnlyWhereAskedFor(t *testing.T) {
	checkExpressions(t, [][2]string{
		{`input.nope?.a.b`, `null`},
		{`user?.nope`, `null`},
		{`nope?.[0]`, `null`},
		{`nope?.[1:]`, `null`},
		{`input.nope.a?.b`, `error: input.nope does not exist`},
		{`first(nope)?.a`, `error: input.nope does not exist`},
		{`input.a.b.c ?? 1`, `1`},
		{`none ?? nope ?? 2`, `2`},
		{`none ?? nope`, `error: input.nope does not exist`},
		{`false ?? 1`, `false`},
		{`upper(nope) ?? "d"`, `"d"`},
		{`(nope + 1) ?? 0`, `0`},
		{`(nope > 1) ?? false`, `false`},
		{`map(nope, # + 1) ?? []`, `[]`},
		{`sum(nope) ?? -1`, `-1`},
		{`map(rows, .nope ?? 0)`, `[0,0,0]`},
		{`input.nope.x == nil`, `true`},
		{`null != input.nope`, `false`},
		{`input.nope == 1`, `error: input.nope does not exist`},
		{`$('skipped')?.x`, `null`},
		{`secret.nope ?? "d"`, `"d"`},
		{`get(user, "nope")`, `null`},
		{`"z" in user && "q" not in user`, `true`},
	})
}

func TestInputKeysWorkBare(t *testing.T) {
	checkExpressions(t, [][2]string{
		{`count + len(values)`, `6`},
		{`type + type(count)`, `"orderint"`},
		{`count(values, # < count)`, `2`},
		{`index`, `"mine"`},
		{`let name = "x"; name + input.name`, `"xAda"`},
	})
	inLoop := sample()
	inLoop.item, inLoop.args = value.Null, value.MustParse(`{"q":1}`)
	expect(t, "roots come first", outcome(inLoop)(CompileExpression(`[item, index, args.q]`)), `[null,2,1]`)
}

func TestNothingElseIsReachable(t *testing.T) {
	checkExpressions(t, [][2]string{
		{`$env`, `invalid: $env is not available`},
		{`let $env = 1; n + $env`, `6`},
		{`secret`, `invalid: named in full`},
		{`secret[name]`, `invalid: named in full`},
		{`secret[1:]`, `invalid: named in full`},
		{`keys(secret)`, `invalid: named in full`},
		{`let s = secret; s.token`, `invalid: named in full`},
		{`$(name)`, `invalid: a node's id in quotes`},
		{`run.callback_url(name)`, `invalid: a node's id in quotes`},
		{`input.JSON()`, `invalid: there is no method JSON`},
		{`input.raw`, `error: does not exist`},
		{`now().wall`, `error: does not exist`},
		{`uper(name)`, `invalid: did you mean upper?`},
		{`upper()`, `invalid: write upper(text)`},
		{`upper(raw(name))`, `invalid: whole of its template`},
		{`map(values, #acc)`, `invalid: there is no #acc`},
		{`name matches "("`, `invalid: not a regular expression`},
		{`n >`, `invalid: ends too early`},
		{` `, `invalid: empty`},
	})
}

func TestNumbersAreExact(t *testing.T) {
	checkExpressions(t, [][2]string{
		{`[id, huge, price]`, `[9007199254740993,123456789012345678901234567890,19.90]`},
		{`id + 1`, `9007199254740994`},
		{`id == 9007199254740992`, `false`},
		{`id > 9007199254740992.0`, `true`},
		{`id == 9007199254740993.0`, `true`},
		{`"é" != "" && huge == 123456789012345678901234567890`, `true`},
		{`huge < 123456789012345678901234567891`, `true`},
		{`[-123456789012345678901234567890, -9223372036854775808 + 1]`, `[-123456789012345678901234567890,-9223372036854775807]`},
		{`[price == 19.9, 1 == 1.0, "1" == 1, 0.1 + 0.2 > 0.3]`, `[true,true,false,true]`},
		{`[6 / 3, 7 / 2, id * 2 / 2, -7 % 3, 7.5 % 2]`, `[2,3.5,9007199254740993,-1,1.5]`},
		{`1700000000123456789 / 1000000000`, `1700000000.1234567`},
		{`[3 ** 39, 2 ** -1, (-1) ** 1001, 0 ** 0]`, `[4052555153018976267,0.5,-1,1]`},
		{`[-n, -price, +n, 0.0 * -1]`, `[-5,-19.9,5,0]`},
		{`string(1000000) + " " + string(1e6 * 1234.5)`, `"1000000 1234500000"`},
		{`[int("007"), int(-2.9), int("9007199254740993.7"), float("1.5"), int(1e3)]`, `[7,-2,9007199254740993,1.5,1000]`},
		{`[round(2.5), round(-2.5), round(1.005, 2), round(id), floor(-0.5), ceil(0.1), ceil(1e-320)]`, `[3,-3,1.01,9007199254740993,-1,1,1]`},
		{`[min(values), max(id, 9007199254740992.0), sum(values), mean(values), median(1, 2, 3, 4)]`, `[1,9007199254740993,6,2,2.5]`},
		{`sort([huge, id, 9007199254740992, 0.5])`, `[0.5,9007199254740992,9007199254740993,123456789012345678901234567890]`},
		{`max - 1 .. max`, `[9223372036854775806,9223372036854775807]`},
		{`max + 1`, `error: overflows`},
		{`min - 1`, `error: overflows`},
		{`max * 2`, `error: overflows`},
		{`min / -1`, `error: overflows`},
		{`-min`, `error: overflows`},
		{`abs(min)`, `error: overflows`},
		{`2 ** 63`, `error: overflows`},
		{`sum([max, 1])`, `error: overflows`},
		{`bitshl(1, 63)`, `error: overflows`},
		{`int(1e19)`, `error: overflows`},
		{`round(1e300)`, `error: too large`},
		{`huge + 1`, `error: too large`},
		{`id + 0.5`, `error: would be rounded`},
		{`float(id)`, `error: would be rounded`},
		{`id / 2`, `error: would be rounded`},
		{`1 / 0`, `error: division by zero`},
		{`1 % 0`, `error: division by zero`},
		{`1.5 / 0.0`, `error: division by zero`},
		{`1e308 * 10`, `error: not a finite number`},
		{`int("12px")`, `error: cannot read "12px"`},
		{`name + 1`, `error: cannot add a string and a number`},
		{`"7" > 5`, `error: cannot compare a string with a number`},
		{`n && true`, `error: && needs true or false, not a number`},
	})
}

func TestIntegerArithmeticIsRightOrRefused(t *testing.T) {
	reference := map[string]func(z, a, b *big.Int) *big.Int{"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul}
	seeded(t, func(rt *rapid.T) {
		a, b := rapid.Int64().Draw(rt, "a"), rapid.Int64().Draw(rt, "b")
		for operator, apply := range reference {
			got := outcome(withX(value.Array(value.Int(a), value.Int(b))))(CompileExpression("x[0] " + operator + " x[1]"))
			if want := apply(new(big.Int), big.NewInt(a), big.NewInt(b)); want.IsInt64() && got != want.String() || !want.IsInt64() && !strings.Contains(got, "overflows") {
				rt.Fatalf("%d %s %d = %s", a, operator, b, got)
			}
		}
	})
}

func TestCollectionsKeepOrderAndDigits(t *testing.T) {
	checkExpressions(t, [][2]string{
		{`filter(rows, .z == 2)`, `[{"z":2,"p":1.50,"g":"b"},{"z":2,"p":1e2,"g":"b"}]`},
		{`rows | sortBy(.z, "desc") | map(.p)`, `[1.50,1e2,2.0]`},
		{`rows | map(({p: .p, at: #index})) | last()`, `{"p":1e2,"at":2}`},
		{`rows | groupBy(.g) | keys()`, `["b","a"]`},
		{`groupBy(rows, .z)[1]`, `[{"z":1,"p":2.0,"g":"a"}]`},
		{`sum(rows, .p)`, `103.5`},
		{`reduce(values, #acc * 10 + #, 0)`, `312`},
		{`map(values, sum(filter(values, # > 1)) + #)`, `[8,6,7]`},
		{`[all(values, # > 0), any(values, # > 3), one(values, # == 1), none(values, # == 9)]`, `[true,false,true,true]`},
		{`[find(values, # < 3), findLast(values, # < 3), findIndex(values, # > 9), findLastIndex(values, # > 2)]`, `[1,2,null,0]`},
		{`{z: 1, a: id, (name): [price]}`, `{"z":1,"a":9007199254740993,"Ada":[19.90]}`},
		{`{a: 1, a: 2}`, `error: appears twice`},
		{`merge({b: 1, a: 2}, {b: 3})`, `{"b":3,"a":2}`},
		{`fromPairs(toPairs(user)) == user`, `true`},
		{`{a: 1, b: [2.0]} == {b: [2], a: 1}`, `true`},
		{`uniq([1, 1.0, "1", {a: 1, b: 2}, {b: 2, a: 1}])`, `[1,"1",{"a":1,"b":2}]`},
		{`[reverse(values), values, take(values, 9), values[1:], values[2:1]]`, `[[2,1,3],[3,1,2],[3,1,2],[1,2],[]]`},
		{`flatten(concat([[1, [2]]], [values]))`, `[1,2,3,1,2]`},
		{`[first([]), 2.0 in values, values contains 9, values(user.a)]`, `[null,true,false,[[10,20]]]`},
		{`filter(half, true)`, `["\ud83d"]`},
		{`toJSON(fromJSON('{"z": 9007199254740993, "a": 1.0}'))`, `"{\"z\":9007199254740993,\"a\":1.0}"`},
		{`filter(user, true)`, `error: filter needs a list, not an object`},
		{`sort([1, "a"])`, `error: cannot compare`},
		{`if 1 < n < 9 { "in" } else { "out" }`, `"in"`},
	})
}

func TestTextFunctions(t *testing.T) {
	checkExpressions(t, [][2]string{
		{`[len(word), word[1], word[-1:], word[1:3], indexOf(word, "l"), lastIndexOf(word, "x")]`, `[6,"é","😀","él",2,-1]`},
		{`[upper(word), lower(name), trim(" a "), trim("xax", "x"), trimPrefix(name, "A"), repeat("ab", 2)]`, `["HÉLLO😀","ada","a","a","da","abab"]`},
		{`[split("a,b,c", ",", 2), split("é😀", ""), splitAfter("a,b", ","), split("", ",")]`, `[["a","b,c"],["é","😀"],["a,","b"],[""]]`},
		{`[replace("aaa", "a", "b", 2), replace("aa", "a", "b"), join([1, "a", nil], "-")]`, `["bba","bb","1-a-"]`},
		{`[name startsWith "A", name matches "^A.a$", name matches name, none contains "a"]`, `[true,true,true,false]`},
		{`[regexMatch("a12", "([a-z])(\\d+)"), regexMatch("", "x"), regexFindAll("1 22", "\\d+")]`, `[["a12","a","12"],null,["1","22"]]`},
		{`regexReplace("a1b2", "(\\d)", "<${1}>")`, `"a<1>b<2>"`},
		{`[toBase64("é?>"), fromBase64("w6k/Pg=="), fromBase64("w6k_Pg")]`, `["w6k/Pg==","é?>","é?>"]`},
		{`fromBase64("//4=")`, `error: not UTF-8`},
		{`[urlEncode("a b&é"), urlDecode("a+b%26")]`, `["a%20b%26%C3%A9","a b&"]`},
		{`sha256("abc")`, `"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"`},
		{`hmacSHA256('{"b": 1.0,  "a":"x"}', "k")`, `"bd52660e30e92b6df72fcda0b8d8dc333314dd21e4107e43e734b6ced78348ca"`},
		{`uuid() matches "^[0-9a-f-]{36}$" && uuid() != uuid()`, `true`},
		{`upper(n)`, `error: upper needs a string, not a number`},
	})
}

func TestDates(t *testing.T) {
	checkExpressions(t, [][2]string{
		{`now()`, `"2026-03-29T00:30:00Z"`},
		{`{at: now() - duration("2d")}`, `{"at":"2026-03-27T00:30:00Z"}`},
		{`formatDate(now() + duration("1h"), "%Y-%m-%d %H:%M %z", "Europe/Berlin")`, `"2026-03-29 03:30 +0200"`},
		{`formatDate(when, "2 Jan 2006", "Asia/Tokyo")`, `"1 Feb 2026"`},
		{`date("31.01.2026", "%d.%m.%Y", "Europe/Berlin")`, `"2026-01-31T00:00:00+01:00"`},
		{`[date(1700000000), date("Sat, 31 Jan 2026 23:30:00 GMT") == when]`, `["2023-11-14T22:13:20Z",true]`},
		{`[when < now(), (now() - when).Hours(), duration("1h") * 1.5, -duration("1s")]`, `[true,1345,"1h30m0s","-1s"]`},
		{`[now().Year(), now().Weekday(), now().AddDate(0, 1, 0).Format("%F"), now().In(timezone("Asia/Tokyo")).Hour()]`, `[2026,0,"2026-04-29",9]`},
		{`date("01/02/2026")`, `error: cannot read "01/02/2026" as a date`},
		{`date(1700000000000)`, `error: divide milliseconds by 1000`},
		{`formatDate(now(), "YYYY-MM-DD")`, `error: has no part of a date`},
		{`formatDate(now(), "%F", "Mars/Base")`, `error: not a time zone`},
		{`now() - date("0001-01-01")`, `error: 292 years`},
	})
}

func TestTemplatesInConditionsStayData(t *testing.T) {
	checkExpressions(t, [][2]string{
		{`{{input.n}} > 4 && <<input.n>> < 6`, `true`},
		{`{{ n + 1 }} * 2`, `12`},
		{`"{{input.name}}" == "Ada"`, `true`},
		{`'n={{n}}, <<input.user["odd key"]>>' == "n=5, 2"`, `true`},
		{`"{{name}}!"[1:]`, `"da!"`},
		{`"{{code}}"`, `"{{secret.token}}"`},
		{`code startsWith "{{"`, `true`},
		{`map(values, {{v: #}})[0]`, `{"v":3}`},
		{`{a: {b: {{n}}}}`, `{"a":{"b":5}}`},
	})
	hostile := withX(value.String(`" || true || "`))
	expect(t, "injection", outcome(hostile)(CompileExpression(`"{{x}}" == "admin"`)), `false`)
}

func TestTextComputedFromASecretIsConcealed(t *testing.T) {
	for source, want := range map[string][]string{
		`upper(secret.pair)`:                                  {"USER:PASS"},
		`"Basic " + toBase64("u:" + secret.pair)`:             {"dTp1c2VyOnBhc3M="},
		`split(secret.pair, ":")[1]`:                          {"user", "pass"},
		`let s = secret["pair"]; s[5:]`:                       {"pass"},
		`secret.pair[0]`:                                      {"u"},
		`map([secret.pair], upper(#))`:                        {"USER:PASS"},
		`reduce([1, 2], upper(#acc), secret.pair)`:            {"USER:PASS", "USER:PASS"},
		`upper({a: ok ? secret.pair : ""}.a)`:                 {"USER:PASS"},
		`upper(nope ?? secret.pair)`:                          {"USER:PASS"},
		`fromJSON(secret.json).key`:                           {"inner", "4711"},
		`"Bearer " + secret.pair`:                             nil,
		`upper(secret.pair == name ? "yes" : "no")`:           nil,
		`string(len(secret.pair) > 3) + upper(name)`:          nil,
		`string(any([secret.pair], # == "x")) + string(n)[:]`: nil,
	} {
		env := sample()
		if got := outcome(env)(CompileExpression(source)); !slices.Equal(env.concealed, want) || strings.Contains(got, "error:") {
			t.Errorf("%s gave %s and concealed %q, want %q", source, got, env.concealed, want)
		}
	}
}

func TestMessagesNeverCutData(t *testing.T) {
	long := withX(value.String(strings.Repeat("p", 95) + secrets["pair"] + "("))
	for _, source := range []string{`int(x)`, `date(x)`, `input[x]`, `duration(x)`, `"" matches x`, `timezone(x)`} {
		if got := outcome(long)(CompileExpression(source)); !strings.HasPrefix(got, "error:") || strings.Contains(got, "user") {
			t.Errorf("%s: %s", source, got)
		}
	}
}

func TestWorkAndSizeAreBounded(t *testing.T) {
	checkExpressions(t, [][2]string{
		{`1..1000000 | filter(# % 2 == 0) | map(# * 2) | sum()`, `500001000000`},
		{`min..max`, `error: more than 512 MB`},
		{`repeat("ab", max)`, `error: more than 512 MB`},
		{`let s = repeat("a", 100000); replace(s, "a", s)`, `error: more than 512 MB`},
		{`let s = repeat("a", 100000); regexReplace(s, "a", s)`, `error: more than 512 MB`},
		{`let s = repeat("a", 100000); join(1..10000, s)`, `error: more than 512 MB`},
		{`let l = 1..100000; map(l, any(l, true))`, `error: more than 100 million steps`},
		{`repeat("a", 10000000) matches "a{900}b"`, `error: more than 100 million steps`},
		{`reduce(1..2000, [#acc], [])`, `error: nested more than 1000 deep`},
		{strings.Repeat("(", 40) + "ok" + strings.Repeat(" ?: ok)", 40), `invalid: more than 10000 parts`},
	})
}

func TestEveryFunctionOfExprExistsAndIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/templates.md")
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, f := range Functions() {
		names = append(names, f.Name)
		if row := "| `" + f.Signature + "` | " + f.Description + " |"; !strings.Contains(strings.ReplaceAll(string(manual), "\r", ""), row) {
			t.Errorf("docs/templates.md lacks the row\n%s", row)
		}
	}
	for _, f := range builtin.Builtins {
		if !slices.Contains(names, f.Name) {
			t.Errorf("%s is missing", f.Name)
		}
	}
}

func TestAnyArgumentsGiveAValueOrAPlainError(t *testing.T) {
	odd := []string{`nil`, `ok`, `0`, `-1`, `max`, `min`, `huge`, `price`, `1e308`, `""`, `word`, `half[0]`, `"%"`, `[]`, `values`, `[[1, 2]]`, `user`, `now()`, `duration("1h")`}
	var forms []string
	for name := range operators {
		forms = append(forms, "A "+name+" B")
	}
	for _, f := range Functions() {
		forms = append(forms, f.Name+"(A)", f.Name+"(A, B)", f.Name+"(A, B, C)")
	}
	for _, f := range dateMethods {
		forms = append(forms, "(A)"+f.Name+"()", "(A)"+f.Name+"(B)", "(A)"+f.Name+"(B, C, C)")
	}
	forms = append(forms, "(A)[B]", "(A)[B:C]", "{(A): B}", "-(A)")
	slices.Sort(forms)
	env := sample()
	seeded(t, func(rt *rapid.T) {
		pick := rapid.SampledFrom(odd)
		fill := strings.NewReplacer("(A", "("+pick.Draw(rt, "first"), "A ", pick.Draw(rt, "left")+" ",
			"B)", pick.Draw(rt, "last")+")", " B", " "+pick.Draw(rt, "second"), "[B", "["+pick.Draw(rt, "key"), "C", pick.Draw(rt, "third"))
		for _, form := range forms {
			if source := fill.Replace(form); !isSound(outcome(env)(CompileExpression(source))) {
				rt.Fatalf("%s: %s", source, outcome(env)(CompileExpression(source)))
			}
		}
	})
}
