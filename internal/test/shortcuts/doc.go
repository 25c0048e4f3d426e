// Package shortcuts holds the table of shortcuts that the verdict must refuse, and of their honest
// neighbours, which it must accept. There is one file of cases for each language.
//
// Each case runs the built program under --engine none, with no reviewer, on a tiny project with the
// machine's own pytest, node or go. That takes minutes in all, so only `scripts/test --slow` and
// `scripts/test --all` run the table. For one case:
//
//	scripts/test --slow ./internal/test/shortcuts -run 'Python/shortcut/a_stub'
package shortcuts
