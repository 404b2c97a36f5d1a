package checkout

import "testing"

func TestEveryApplicationHasAChart(t *testing.T) {
	checkout := Load(t)
	for _, application := range checkout.Applications {
		if application.ChartDir == "" {
			t.Errorf("%s has no chart", application.Kind)
		}
	}
}
