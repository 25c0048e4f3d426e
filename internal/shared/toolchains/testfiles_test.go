package toolchains

import (
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestIsTestFile(t *testing.T) {
	for want, paths := range map[bool]string{
		true: `a_test.go a/testdata/x.json src/a.test.tsx a.spec.js test.js src/__tests__/a.js
			src/__snapshots__/a.snap tests/helpers.py conftest.py test_a.py app/tests.py src/tests.rs tests/a.rs
			a.bats test.sh src/test/java/A.java FooTest.java spec/a_spec.rb spec/support/a.rb a/fixtures/b.csv
			internal/testkit/kit.go`,
		false: `main.go gate/test.go spec/spec.go latest.js contest.py src/lib.rs Latest.java docs/test-plan.md
			specs/login.md openapi_spec.py .github/workflows/test.yml package.json src/spec.ts attestation/a.js`,
	} {
		for name := range strings.FieldsSeq(paths) {
			Equal(t, name, IsTestFile(name), want)
		}
	}
}
