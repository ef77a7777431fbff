terraform {
  required_providers {
    azurerm = { source = "hashicorp/azurerm", version = "4.74.0" }
  }
}

variable "shared_balancer_id" {}

provider "azurerm" {
  features {}
}

resource "azurerm_lb_backend_address_pool" "web" {
  name            = "web"
  loadbalancer_id = var.shared_balancer_id
}
