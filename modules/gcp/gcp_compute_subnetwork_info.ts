import { defineInfoModule } from '../../src/families/gcp/info-module.js'

export default defineInfoModule('subnetwork', 'List Compute Engine subnetworks', 'region')
