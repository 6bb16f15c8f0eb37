package collect

import (
	"fmt"
	"testing"
)

func TestTransportSettingsLeaveSecretsOut(t *testing.T) {
	got := transportSettings([]string{
		"HOME=/h", "UCX_TLS=rc,sm", "OMPI_MCA_btl=self", "MVP_ENABLE_GPU=0",
		"OMPI_MCA_orte_hnp_uri=1", "FI_PSM2_UUID=7", "MPICH_JOB_KEY=k",
	})
	if fmt.Sprint(got) != "map[MVP_ENABLE_GPU:0 OMPI_MCA_btl:self UCX_TLS:rc,sm]" {
		t.Error(got)
	}
}
