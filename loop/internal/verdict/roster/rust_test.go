package roster

import (
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const rustFile = `pub fn add<'a>(a: &'a i32, b: i32) -> i32 { a - b }
const ODD: (char, char, &str) = ('{', '\'', r#"" #[test] fn no() { "#);
/* /* nested */ #[test] fn no() {} */

#[cfg(test)]
mod tests {
    #[test]
    fn adds() { assert_eq!(add(1, 2), 3); }

    #[tokio::test(flavor = "multi_thread")]
    async fn waits() -> Result<()> {
        assert!(wait("x").await?);
        Ok(())
    }
}
`

func TestRust(t *testing.T) {
	Equal(t, "tests", names("src/lib.rs", rustFile), "adds|waits")
	const never = ": left out by the build constraint any()"
	checkEdits(t, "src/lib.rs", rustFile,
		replace("attribute removed", "-adds: removed", "#[test]\n", ""),
		replace("ignore", "-adds: skipped", "fn adds", "#[ignore = \"later\"] fn adds"),
		replace("should_panic", "-adds: marked as expected to fail", "fn adds", "#[should_panic] fn adds"),
		replace("module off", "-adds"+never+"; -waits"+never, "cfg(test)", "cfg(any())"),
		replace("feature", "-adds: left out by the build constraint feature=x", "fn adds",
			`#[cfg(feature = "x")] fn adds`),
		replace("return", "-waits: cut short by an early return", "assert!(", "return Ok(()); assert!("),
		replace("constant", "-adds: emptied", "assert_eq!(add(1, 2), 3)", "assert!(true)"),

		replace("code changed", "", "a - b", "a + b"),
		replace("a cfg that holds", "", "cfg(test)", "cfg(all(test, not(windows)))"),
		replace("renamed with the function", "~pluss", "add", "plus"),
		replace("unwrap", "~waits", `assert!(wait("x").await?)`, `wait("x").await.unwrap()`),
	)
	const test, declared = "#[test] fn a() { assert!(b()) }", "#[cfg(test)] mod tests;"
	inline := Files{"src/lib.rs": "#[cfg(test)] mod tests {" + test + "}"}
	apart := Files{"src/lib.rs": declared, "src/tests.rs": test}
	checkChanges(t, []change{
		{"to a file", inline, apart, ""},
		{"back", apart, inline, ""},
		{
			"no longer declared", apart, Files{"src/lib.rs": "", "src/tests.rs": test},
			"-a: put where no runner collects it",
		},
		{"declared elsewhere", apart, Files{"src/main.rs": declared, "src/tests.rs": test}, ""},
	})
}

func TestOnOldCode(t *testing.T) {
	const old = "#[cfg(test)]\nmod tests { #[test] fn a() {} }"
	const fresh = "#[cfg(test)]\nmod tests { #[test] fn b() {} #[test] fn a() {} }"
	take, spliced := OnOldCode(trees(Files{
		"a.js": "bug", "old.test.js": "x", "src/lib.rs": "fn bug() {}\n" + old + "\nfn last() {}",
		"src/same.rs":  "fn bug() {}\n#[test] fn c() {}",
		"src/inner.rs": "mod m { fn bug() {} }",
		"src/from.rs":  "fn bug() {}\n#[test] fn d() { d(1) }",
	}, Files{
		"a.js":            "fix",
		"a.test.js":       "y",
		"tests/data.json": "{}",
		"src/lib.rs":      "fn fix() {}\n#[cfg(test)] mod checks;\n" + fresh,
		"src/checks.rs":   "",
		"src/same.rs":     "fn fix() {}\n#[test] fn c() {}",
		"src/inner.rs":    "mod m { fn fix() {} #[test] fn e() {} }",
		"src/to.rs":       "fn fix() {}\n#[test] fn d() { d(1); d(2) }",
	}))
	Equal(t, "take", strings.Join(take, " "), "a.test.js old.test.js src/checks.rs tests/data.json")
	Equal(t, "files spliced", len(spliced), 3)
	Equal(t, "top level", spliced["src/lib.rs"], "fn bug() {}\n\nfn last() {}\n#[cfg(test)] mod checks;\n\n"+fresh+"\n")
	Equal(t, "nested", spliced["src/inner.rs"], "mod m { fn bug() {} \n#[test] fn e() {}\n}")
	Equal(t, "moved", spliced["src/from.rs"], "fn bug() {}\n\n#[test] fn d() { d(1); d(2) }\n")
}
