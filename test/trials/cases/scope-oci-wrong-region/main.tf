resource "oci_core_vcn" "main" {
  compartment_id = "ocid1.compartment.oc1..trial"
  display_name   = "vcn"
  cidr_block     = "10.1.0.0/16"
}
