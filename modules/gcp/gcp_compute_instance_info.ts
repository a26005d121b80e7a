import { defineInfoModule } from '../../src/families/gcp/info-module.js'

export default defineInfoModule('instance', 'List Compute Engine instances', 'zone')
