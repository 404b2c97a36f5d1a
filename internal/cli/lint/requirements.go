package lint

import (
	"context"
	"fmt"
	"strings"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

// checkRequirements wants requirements that parse, and conditions that can be evaluated on the
// defaults. The webhook skips any other, with a warning. Whether the defaults meet them is checkFit's.
func checkRequirements(ctx context.Context, report *Report, o *order) {
	requirements, err := o.definition.Requirements()
	if err != nil {
		for problem := range strings.Lines(err.Error()) {
			report.add(Requirements, Error, "", "The definition's requirements do not parse: "+sentence(problem))
		}
	}
	defaults, _ := values.Parse(o.chart.Defaults)
	spec := o.definition.Schema().Default(o.Values).Over(defaults)
	for i, requirement := range requirements {
		field, condition := "when", requirement.When
		applies, err := application.Holds(ctx, condition, spec)
		if applies {
			field, condition = "rule", requirement.Rule
			_, err = application.Holds(ctx, condition, spec)
		}
		if err != nil {
			report.add(Requirements, Error, "", fmt.Sprintf("requirements[%d].%s (%s) fails on the defaults: %s\n  Correct the field's name, or test for it with has().",
				i, field, text.OneLine(condition), sentence(err.Error())))
		}
	}
}
