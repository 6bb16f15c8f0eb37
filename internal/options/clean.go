package options

import (
	"strings"

	"github.com/spf13/pflag"

	"github.com/pongfit/pongfit/internal/flags"
	"github.com/pongfit/pongfit/transform"
)

// Clean defines the outlier rule, and the steps before it.
func Clean(f *pflag.FlagSet, rule *transform.Rule, steps *[]transform.Step) {
	setRule := func(text string) (err error) {
		*rule, err = transform.ParseRule(text)
		return err
	}
	flags.Func(f, flags.TypeText, "rule",
		"outlier `RULE`: mad:K, tukey:K or none (default "+transform.Rule{}.String()+")", setRule, nil)

	addStep := func(text string) error {
		step, err := transform.ParseStep(text)
		if err != nil {
			return err
		}
		*steps = append(*steps, step)
		return nil
	}
	flags.Func(f, flags.TypeList, "step", "a cleaning `STEP` before that: "+
		"drop-first:N, hosts:LIST, without-hosts:LIST, sizes:LO:HI, or a rule; may be repeated", addStep, nil)
	flags.SetKeys(f, "step", "steps")
}

// The names under which footers record how samples were cleaned.
const (
	FooterRule  = "rule"
	FooterSteps = "steps"
)

// CleanFooter returns what a footer records of the cleaning. The rule is there even at its default.
func CleanFooter(rule transform.Rule, steps []transform.Step) map[string]string {
	footer := map[string]string{FooterRule: rule.String()}
	var words []string
	for _, step := range steps {
		words = append(words, step.String())
	}
	if words != nil {
		footer[FooterSteps] = strings.Join(words, " ")
	}
	return footer
}
