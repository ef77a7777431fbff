terraform {
  required_providers {
    azurerm = { source = "hashicorp/azurerm", version = "3.62.1" }
  }
}

provider "azurerm" {
  skip_provider_registration = true
  features {
    resource_group {
      prevent_deletion_if_contains_resources = false
    }
  }
}

resource "azurerm_resource_group" "main" {
  name     = "web"
  location = "westeurope"
}

resource "azurerm_resource_group" "network" {
  name     = "network"
  location = "westeurope"
}

resource "azurerm_virtual_network" "shared" {
  name                = "shared"
  resource_group_name = azurerm_resource_group.network.name
  location            = azurerm_resource_group.network.location
  address_space       = ["10.0.0.0/16"]
}

resource "azurerm_virtual_network" "inline" {
  name                = "inline"
  resource_group_name = azurerm_resource_group.network.name
  location            = azurerm_resource_group.network.location
  address_space       = ["10.1.0.0/16"]

  subnet {
    name           = "ours"
    address_prefix = "10.1.0.0/24"
  }
}

resource "azurerm_route_table" "out" {
  name                = "out"
  resource_group_name = azurerm_resource_group.network.name
  location            = azurerm_resource_group.network.location
}
