package ane

var UseAnyANE = useAnyANE
