package health

import "testing"

// One of four uplinks has half of the far pairs, so it bends the level of a night on which it is slow.
func TestASlowUplinkDoesNotHideSinceWhenOthersAreSlow(t *testing.T) {
	for what, lastOfUplink := range map[string]int{"it is still slow": 6, "it has recovered": 5} {
		var nights []*Night
		for night := range 7 {
			fault := slowLink(2, 19, 2)
			if night >= 4 {
				fault = both(fault, slowNodes(1.6, false, 11))
			}
			if night >= 5 && night <= lastOfUplink {
				fault = both(fault, slowUplink(24, 32, 3))
			}
			nights = append(nights, calm.night(1, night, night == 6, fault))
		}
		since := map[string]string{}
		for _, f := range judge(t, nights).Findings {
			since[f.Hosts] = f.Since
		}
		if since["n012"] != nightName(4) || since["n003,n020"] != nightName(0) {
			t.Errorf("%s: %v", what, since)
		}
	}
}
