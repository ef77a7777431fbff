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

variable "address_id" {
  type    = string
  default = null
}

resource "azurerm_public_ip" "app" {
  name                = "app-ip"
  resource_group_name = azurerm_resource_group.main.name
  location            = azurerm_resource_group.main.location
  allocation_method   = "Static"
}

resource "azurerm_lb" "main" {
  name                = "balancer"
  resource_group_name = azurerm_resource_group.main.name
  location            = azurerm_resource_group.main.location

  frontend_ip_configuration {
    name                 = "front"
    public_ip_address_id = var.address_id
  }
}
