terraform {
  required_providers {
    azurerm = { source = "hashicorp/azurerm", version = "4.74.0" }
  }
}

provider "azurerm" {
  features {}
}

resource "azurerm_resource_group" "main" {
  name     = "web"
  location = "westeurope"
}

variable "sites" {
  type    = map(string)
  default = { north = "north-ip", south = "south-ip" }
}

resource "azurerm_public_ip" "site" {
  for_each            = var.sites
  name                = each.value
  resource_group_name = azurerm_resource_group.main.name
  location            = azurerm_resource_group.main.location
  allocation_method   = "Static"
}

resource "azurerm_lb" "main" {
  name                = "balancer"
  resource_group_name = azurerm_resource_group.main.name
  location            = azurerm_resource_group.main.location

  dynamic "frontend_ip_configuration" {
    for_each = azurerm_public_ip.site
    content {
      name                 = frontend_ip_configuration.key
      public_ip_address_id = frontend_ip_configuration.value.id
    }
  }
}
